// <cluster-map data-map="…"> draws what dashboard/cluster_map/picture.py made, and follows it.
// An update touches only the nodes that changed. Screen readers get the tables below it instead.

const CELLS_IN_A_BAR = 8; // A node with more GPUs gets narrower cells.
const MOST_CELLS = 16; // Above this many, as with time-sliced shares, a bar only shows proportions.
const NODES_IN_A_COLUMN = 16;
const TIP_OFFSET = 12;

const count = new Intl.NumberFormat("en");
const totalOf = (runs) => runs.reduce((sum, [, cells]) => sum + cells, 0);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  if (tag === "a") made.tabIndex = -1;
  made.append(...children);
  return made;
}

// Moving an element would end a hover or a click on it, so children in the right order are left alone.
function arrange(parent, children) {
  const same = parent.children.length === children.length && children.every((child, i) => child === parent.children[i]);
  if (!same) parent.replaceChildren(...children);
}

function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

class ClusterMap extends HTMLElement {
  static observedAttributes = ["data-map"];
  #drawn = new Map(); // The elements of the last drawing, by key.
  #states = new WeakMap(); // What each node's element shows.
  #tip = element("div", "tip");
  #pointedAt;

  constructor() {
    super();
    this.#tip.hidden = true;
    this.addEventListener("pointermove", (event) => this.#point(event));
    this.addEventListener("pointerleave", (event) => this.#point(event));
  }

  connectedCallback() {
    this.#draw();
  }

  attributeChangedCallback(_, old, now) {
    if (this.#drawn.size && old !== now) this.#draw();
  }

  #draw() {
    const { kinds, looks, groups } = JSON.parse(this.dataset.map);
    const earlier = this.#drawn;
    this.#drawn = new Map();
    const keep = (key, make) => {
      this.#drawn.set(key, earlier.get(key) ?? make());
      return this.#drawn.get(key);
    };
    for (const look of looks) {
      look.strips = look.strips.map(([label, runs]) => [label, runs.map(([kind, cells]) => [kinds[kind], cells])]);
      look.signature = JSON.stringify(look);
      look.cells = Math.max(...look.strips.map(([, runs]) => totalOf(runs)));
    }

    const sections = [...Map.groupBy(groups, (group) => group.section)].map(([title, members]) => {
      const section = keep(`section ${title}`, () => element("div", "section", element("h3", "", title), element("div", "groups")));
      arrange(section.lastChild, members.map((group) => this.#group(group, looks, keep)));
      return section;
    });
    arrange(this, [...sections, this.#tip]);
    this.#describe(this.#pointedAt?.isConnected ? this.#pointedAt : null);
  }

  #group({ section, title, url, flavors, note, nodes }, looks, keep) {
    const key = `${section}/${title}/${url}`;
    const group = keep(`group ${key}`, () => {
      const link = element("a", "", title);
      if (url) link.href = url;
      return element("div", "group", link, element("small", "flavors"), element("small", ""), element("div", "nodes"));
    });
    setText(group.children[1], flavors);
    setText(group.children[2], note);
    const widest = Math.max(...nodes.map(([, look]) => looks[look].cells));
    group.style.setProperty("--bar-cells", Math.min(widest, CELLS_IN_A_BAR));
    const members = nodes.map(([name, look, mark]) => {
      const node = keep(`node ${name}`, () => element("a", ""));
      this.#paint(node, name, looks[look], mark);
      return node;
    });
    // The browser skips the layout of a column that is off the screen, which keeps a large map quick.
    const columns = Map.groupBy(members, (_, index) => Math.floor(index / NODES_IN_A_COLUMN));
    const drawn = [...columns].map(([number, own]) => {
      const column = keep(`column ${number} ${key}`, () => element("div", "column"));
      column.style.setProperty("--rows", own.length);
      arrange(column, own);
      return column;
    });
    arrange(group.lastChild, drawn);
    return group;
  }

  #paint(node, name, look, mark) {
    const shown = this.#states.get(node);
    this.#states.set(node, { name, look, mark });
    if (shown?.look.signature === look.signature && shown.mark === mark) return;
    node.href = `${this.dataset.nodesUrl}${encodeURIComponent(name)}/`;
    node.className = ["node", look.free && "whole", mark].filter(Boolean).join(" ");
    node.dataset.name = name;
    look.bars ??= element("span", "bars", ...look.strips.map(([, runs]) => bar(runs)));
    node.replaceChildren(look.bars.cloneNode(true));
  }

  #point(event) {
    const node = event.type === "pointermove" ? event.target.closest(".node") : null;
    if (node !== this.#pointedAt) this.#describe(node);
    if (!node) return;
    const { width, height } = this.#tip.getBoundingClientRect();
    const beside = (at, size, room) => (at + TIP_OFFSET + size > room ? Math.max(at - TIP_OFFSET - size, 0) : at + TIP_OFFSET);
    this.#tip.style.left = `${beside(event.clientX, width, innerWidth)}px`;
    this.#tip.style.top = `${beside(event.clientY, height, innerHeight)}px`;
  }

  #describe(node) {
    this.#pointedAt = node;
    this.#tip.hidden = !node;
    if (!node) return;
    const { name, look } = this.#states.get(node);
    const lines = look.strips.flatMap(([label, runs]) => [
      element("small", "", [`${count.format(totalOf(runs))} × ${label}`, look.flavor].filter(Boolean).join(" · ")),
      ...runs.map(([kind, cells]) => element("div", "", run(kind), kind.caption, element("b", "", count.format(cells)))),
    ]);
    this.#tip.replaceChildren(element("strong", "", name), ...lines);
  }
}

// One element stands for a whole run of cells. Its background draws the lines between them.
function run(kind, cells = 1) {
  const drawn = element("i", `cells ${kind.style}`);
  drawn.dataset.letter = kind.letter;
  drawn.style.flexGrow = cells;
  return drawn;
}

function bar(runs) {
  const total = totalOf(runs);
  const drawn = element("span", total > MOST_CELLS ? "strip shares" : "strip", ...runs.map((each) => run(...each)));
  const width = Math.min(total, CELLS_IN_A_BAR);
  drawn.style.setProperty("--strip-cells", width);
  if (total <= MOST_CELLS) drawn.style.setProperty("--narrowing", width / total);
  return drawn;
}

customElements.define("cluster-map", ClusterMap);
