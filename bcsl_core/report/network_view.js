// The interactive graph view: pan, zoom, drag, search and focus. Users' text is only ever set as text.

const NETWORK_PARTS = `
  <div class="network-bar">
    <input type="search" placeholder="Find a variable" aria-label="Find a variable">
    <datalist></datalist>
    <select aria-label="How much to show around the chosen variable or edge">
      <option value="0">Whole graph</option>
      <option value="1">Neighbours</option>
      <option value="2">Within 2 steps</option>
      <option value="3">Within 3 steps</option>
    </select>
    <span class="network-status" role="status"></span>
    <button data-zoom="0.7" aria-label="Zoom out">−</button>
    <button data-zoom="1.4" aria-label="Zoom in">+</button>
    <button data-fit>Fit</button>
    <button data-arrange title="Lay the variables out afresh to suit this graph">Tidy</button>
  </div>
  <div class="network-canvas" role="img"></div>
  <div class="network-tip" hidden></div>
  <div class="network-legend"></div>`;
const TOO_MANY_TO_READ = 80; // above this, the view opens on a neighbourhood, and a choice leads to one

class NetworkView {
  constructor(element) {
    this.element = element;
    this.chosen = []; // the names of one variable, or of a pair
    this.centre = []; // those that the neighbourhood in view surrounds
    element.className = "network";
    element.innerHTML = NETWORK_PARTS;
    this.search = this.part("input");
    this.steps = this.part("select");
    this.part("datalist").id = `names-${Math.random().toString(36).slice(2)}`;
    this.search.setAttribute("list", this.part("datalist").id);
    this.network = new vis.Network(this.part(".network-canvas"), {}, {
      physics: false,
      layout: { improvedLayout: false },
      interaction: { hover: true, hoverConnectedEdges: false, zoomSpeed: 0.6 },
      nodes: { margin: { top: 7, bottom: 7, left: 10, right: 10 }, labelHighlightBold: false },
      edges: { smooth: false, selectionWidth: 2.5, hoverWidth: 1.5, arrowStrikethrough: false },
    });
    this.listen();
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  listen() {
    const network = this.network;
    network.on("afterDrawing", (context) => this.drawLabels(context));
    network.on("click", ({ pointer }) => this.choose(this.namesAt(pointer.DOM), true));
    network.on("dragStart", () => {
      // Otherwise the other end of a chosen edge would be dragged along.
      if (this.pressed !== undefined) network.selectNodes([this.pressed]);
    });
    network.on("dragEnd", () => this.pressed !== undefined && this.moved(this.pressed));
    // Just after this event vis puts its old camera back, so the fit has to wait a frame.
    // By then the page may have removed the graph, and vis has dropped its `view`.
    network.on("resize", () => requestAnimationFrame(() => network.view && this.fit()));
    network.on("hoverNode", ({ node, pointer }) => {
      this.tip(pointer, this.data.nodes[node].name, this.data.nodes[node].note);
    });
    network.on("hoverEdge", ({ edge, pointer }) => {
      const { arrows, note, style } = this.data.edges[edge];
      const title = this.ends(edge).join(arrows ? " → " : " — ");
      this.tip(pointer, title, note || this.data.styles[style].label);
    });
    for (const event of ["blurNode", "blurEdge", "dragStart", "zoom"]) {
      network.on(event, () => this.tip());
    }
    const canvas = this.part(".network-canvas");
    canvas.addEventListener("pointerdown", ({ offsetX: x, offsetY: y }) => {
      this.pressed = network.getNodeAt({ x, y });
    }, { capture: true });
    canvas.onmouseleave = () => this.tip();
    // The wheel scrolls the page until the graph has been clicked.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !canvas.matches(":focus-within")) event.stopPropagation();
    }, { capture: true });
    this.search.onchange = () => this.find(this.search.value.trim());
    this.search.onkeydown = (event) => event.stopPropagation();
    this.steps.onchange = () => this.focus();
    this.part("[data-fit]").onclick = () => this.fit();
    this.part("[data-arrange]").onclick = () => this.listeners.onArrange();
    for (const button of this.element.querySelectorAll("[data-zoom]")) {
      button.onclick = () => network.moveTo({ scale: network.getScale() * button.dataset.zoom });
    }
  }

  update(data, listeners) {
    const before = this.data;
    const { chosen, ...drawn } = data;
    const signature = JSON.stringify([drawn, this.theme()]);
    Object.assign(this, { data, listeners });
    this.part(".network-bar").hidden = Boolean(data.compact);
    this.part("[data-arrange]").hidden = !listeners.onArrange;
    if (!before && data.nodes.length > TOO_MANY_TO_READ) this.steps.value = "2";
    if (signature !== this.signature) {
      const places = JSON.stringify(data.nodes.map(({ name, x, y }) => [name, x, y]));
      const rearranged = places !== this.places && !this.dragged;
      Object.assign(this, { signature, places, dragged: false });
      this.ids = new Map(data.nodes.map((node) => [node.name, node.id]));
      this.chosen = this.chosen.filter((name) => this.ids.has(name));
      this.part(".network-canvas").style.height = `${data.height}px`;
      this.part("datalist").replaceChildren(...data.nodes.map(({ name }) => new Option(name)));
      this.drawLegend();
      this.draw(rearranged || this.steps.value !== "0");
    }
    if (chosen && `${chosen}` !== `${before?.chosen}` && `${chosen}` !== `${this.chosen}`) {
      this.choose(chosen.filter((name) => this.ids.has(name)), false);
    }
  }

  theme() {
    const style = getComputedStyle(this.element);
    const [panel, accent] = ["--panel", "--accent"].map((name) => style.getPropertyValue(name));
    return { text: style.color, paper: style.backgroundColor, face: style.fontFamily, panel, accent };
  }

  ends(edge) {
    const { from, to } = this.data.edges[edge];
    return [this.data.nodes[from].name, this.data.nodes[to].name];
  }

  namesAt(point) {
    const node = this.network.getNodeAt(point);
    if (node !== undefined) return [this.data.nodes[node].name];
    const edge = this.network.getEdgeAt(point);
    return edge === undefined ? [] : this.ends(edge);
  }

  find(text) {
    const names = [...this.ids.keys()];
    const lower = text.toLowerCase();
    const name = this.ids.has(text) ? text
      : names.find((name) => name.toLowerCase() === lower)
        ?? names.find((name) => name.toLowerCase().includes(lower));
    if (!text) this.choose([], true);
    else if (name === undefined) this.part(".network-status").textContent = "No such variable";
    else this.choose([name], true);
  }

  choose(names, byUser) {
    this.chosen = names;
    const unreadable = this.data.nodes.length > TOO_MANY_TO_READ && this.network.getScale() < 0.6;
    if (names.length && unreadable && this.steps.value === "0") this.steps.value = "2";
    const ids = names.map((name) => this.ids.get(name));
    // An edge in view is inspected where it is. A variable becomes the new centre.
    const inView = names.length !== 1 && !unreadable && ids.every((id) => this.shown.has(id));
    if (this.steps.value !== "0" && names.length && !inView) this.focus();
    else this.highlight();
    if (byUser) this.listeners.onChoose?.(names);
  }

  focus() {
    this.centre = this.chosen;
    this.draw(true);
  }

  moved(id) {
    this.highlight();
    if (this.gathered) return;
    const at = this.network.getPosition(id);
    const [x, y] = [at.x / this.spread, at.y / this.spread];
    Object.assign(this.data.nodes[id], { x, y });
    this.dragged = true;
    this.listeners.onMove?.({ name: this.data.nodes[id].name, x, y });
  }

  // The variables in view, each with the one it was reached from.
  neighbourhood() {
    const { nodes, edges } = this.data;
    if (this.steps.value === "0") return new Map(nodes.map(({ id }) => [id, null]));
    const centre = this.centre.filter((name) => this.ids.has(name));
    const reached = new Map((centre.length ? centre : [this.busiest()]).map((name) => [this.ids.get(name), null]));
    for (let step = 0; step < this.steps.value; step++) {
      for (const { from, to } of edges.filter(({ from, to }) => reached.has(from) !== reached.has(to))) {
        if (!reached.has(to)) reached.set(to, from);
        else if (!reached.has(from)) reached.set(from, to);
      }
    }
    return reached;
  }

  // A neighbourhood keeps its places in the shared layout, unless they are too far apart to read.
  positions(shown) {
    const nodes = [...shown.keys()].map((id) => this.data.nodes[id]);
    const span = (axis) => Math.max(...nodes.map((n) => n[axis])) - Math.min(...nodes.map((n) => n[axis]));
    const { clientWidth, clientHeight } = this.part(".network-canvas");
    const scattered = Math.max(span("x") / clientWidth, span("y") / clientHeight) > 1.2;
    this.gathered = this.steps.value !== "0" && scattered;
    const widest = Math.max(...nodes.map(({ label }) => label.length)) * 8 + 24;
    if (this.gathered) return rings(shown, widest);
    // A small graph spreads into the room that it has, which leaves space for arrows and labels.
    const room = Math.min((clientWidth / 1.3 - widest) / span("x"), (clientHeight / 1.3 - 30) / span("y"));
    this.spread = Math.min(Math.max(room || 1, 1), 1.6);
    return new Map(nodes.map(({ id, x, y }) => [id, { x: x * this.spread, y: y * this.spread }]));
  }

  busiest() {
    const degrees = this.data.nodes.map(() => 0);
    for (const { from, to } of this.data.edges) degrees[from]++, degrees[to]++;
    return this.data.nodes[degrees.indexOf(Math.max(...degrees))].name;
  }

  draw(refit) {
    const { nodes, edges, styles, marks } = this.data;
    const { text, face, panel, accent } = (this.colours = this.theme());
    const camera = { position: this.network.getViewPosition(), scale: this.network.getScale() };
    const shown = (this.shown = this.neighbourhood());
    const positions = this.positions(shown);
    const lit = { background: panel, border: accent };
    this.network.setOptions({
      nodes: { font: { color: text, face, size: 16 }, borderWidthSelected: 3.5 },
    });
    this.network.setData({
      nodes: nodes.filter(({ id }) => shown.has(id)).map(({ id, shape, label, mark }) => ({
        id, shape, label, ...positions.get(id),
        borderWidth: marks[mark] ? 2.5 : 1,
        color: { background: panel, border: marks[mark]?.colour ?? "#8b95a5", highlight: lit, hover: lit },
      })),
      edges: edges.flatMap(({ from, to, arrows, style, width, bend }, id) => {
        if (!shown.has(from) || !shown.has(to)) return [];
        const { colour, dashes } = styles[style];
        return {
          id, from, to, width,
          smooth: Boolean(bend) && !this.gathered
            && { enabled: true, type: bend > 0 ? "curvedCW" : "curvedCCW", roundness: Math.abs(bend) },
          color: colour,
          dashes: dashes.length > 0 && dashes,
          arrows: { to: { enabled: Boolean(arrows), scaleFactor: 0.7 } },
        };
      }),
    });
    const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
    this.summary = shown.size < nodes.length
      ? `${shown.size} of ${count(nodes.length, "variable")}, around ${nodes[[...shown.keys()][0]].name}`
      : `${count(nodes.length, "variable")}, ${count(edges.length, "edge")}`;
    this.part(".network-canvas").ariaLabel = `A graph of ${this.summary}`;
    this.highlight();
    if (refit) this.fit();
    else this.network.moveTo(camera);
  }

  // vis would put a label under the boxes, and midway between their centres.
  drawLabels(context) {
    if (!this.colours || this.network.getScale() < 0.4) return;
    const { text, paper, face } = this.colours;
    context.save();
    Object.assign(context, {
      font: `13px ${face}`, textAlign: "center", textBaseline: "middle",
      fillStyle: text, strokeStyle: paper, lineWidth: 5, lineJoin: "round",
    });
    for (const { id, from, to, edgeType } of Object.values(this.network.body.edges)) {
      const { label, bend, arrows } = this.data.edges[id] ?? {};
      if (!label || !from || !to) continue;
      const [start, end] = [from, to].map((node) => edgeType.findBorderPosition(node, context));
      const share = arrows ? 0.4 : 0.5; // clear of the arrowhead
      const { x, y } = bend && !this.gathered ? edgeType.getPoint(0.5)
        : { x: start.x + share * (end.x - start.x), y: start.y + share * (end.y - start.y) };
      context.strokeText(label, x, y);
      context.fillText(label, x, y);
    }
    context.restore();
  }

  highlight() {
    const nodes = this.chosen.map((name) => this.ids.get(name)).filter((id) => this.shown.has(id));
    const edge = this.data.edges.findIndex(({ from, to }) => nodes.includes(from) && nodes.includes(to));
    this.network.setSelection({ nodes, edges: edge < 0 ? [] : [edge] }, { highlightEdges: nodes.length === 1 });
    this.part(".network-status").textContent = this.summary;
  }

  fit() {
    this.network.fit({ maxZoomLevel: 1.15 });
  }

  tip(pointer, title, note) {
    const tip = this.part(".network-tip");
    const canvas = this.part(".network-canvas");
    tip.hidden = !pointer;
    canvas.style.cursor = pointer ? "pointer" : "";
    if (!pointer) return;
    tip.textContent = note ? `${title}\n${note}` : title;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(pointer.DOM.x + 14, canvas.clientWidth - tip.offsetWidth - 6))}px`;
    tip.style.top = `${canvas.offsetTop + Math.min(pointer.DOM.y + 16, canvas.clientHeight - tip.offsetHeight)}px`;
  }

  drawLegend() {
    const entry = (label, tag, attributes) => {
      const item = document.createElement("span");
      item.innerHTML = `<svg width="30" height="14" fill="none" aria-hidden="true"><${tag}/></svg>`;
      for (const pair of Object.entries(attributes)) item.querySelector(tag).setAttribute(...pair);
      item.append(label);
      return item;
    };
    const entries = [
      ...this.data.styles.map(({ label, colour, dashes, width }) => entry(label, "path", {
        d: "M0 7h30", stroke: colour, "stroke-width": width, "stroke-dasharray": dashes.join(" "),
      })),
      ...this.data.marks.map(({ label, colour, sign }) => entry(`${sign} ${label}`, "rect", {
        x: 2, y: 1, width: 26, height: 12, rx: 4, stroke: colour, "stroke-width": 2,
      })),
    ];
    this.part(".network-legend").replaceChildren(...entries);
    this.part(".network-legend").hidden = !entries.length;
  }
}

// Positions for a tree, given as a map from each node to its parent: one ring per step from the root.
function rings(parents, labelWidth) {
  const children = Map.groupBy(parents.keys(), (id) => parents.get(id));
  const spots = [];
  let leaves = 0;
  const visit = (id, depth) => {
    const first = leaves;
    if (!children.has(id)) leaves++;
    for (const child of children.get(id) ?? []) visit(child, depth + 1);
    spots.push({ id, depth, turn: (first + leaves) / 2 });
  };
  const roots = children.get(null);
  for (const root of roots) visit(root, roots.length > 1 ? 0.6 : 0);
  const deepest = Math.max(...spots.map(({ depth }) => depth), 1);
  const radius = Math.max(1.5 * deepest, leaves / 5); // in labels, so that the outer ring has room
  return new Map(spots.map(({ id, depth, turn }) => {
    const [angle, reach] = [2 * Math.PI * turn / leaves, radius * depth / deepest];
    return [id, { x: Math.sin(angle) * reach * Math.max(labelWidth, 80), y: Math.cos(angle) * reach * 56 }];
  }));
}

function showNetwork(element, data, listeners) {
  element.view ??= new NetworkView(element);
  element.view.update(data, listeners);
}
