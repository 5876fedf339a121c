// What a tab is asked to do in its page. Each call evaluates one of these.
({
  // Where the page keeps its body from before a step, and the label of each element that was clicked.
  before: Symbol.for("trommel before"),
  clicked: Symbol.for("trommel clicked"),

  // A hash of each line of text, to tell what is new and what has gone.
  lines(element) {
    const hash = (text) => [...text].reduce((sum, it) => (Math.imul(sum, 31) + it.codePointAt(0)) | 0, 0);
    const lines = (element?.innerText ?? "").split("\n").filter((line) => line.trim());
    return lines.map(hash);
  },

  // The elements that `selector` selects, in open shadow roots and the site's frames too.
  all(selector, root = document) {
    const inner = [...root.querySelectorAll("*")].map((it) => it.shadowRoot ?? it.contentDocument).filter(Boolean);
    return [...root.querySelectorAll(selector), ...inner.flatMap((it) => this.all(selector, it))];
  },

  look(wait) {
    const elements = this.all("*");
    const isTop = (it) => it.localName === "body" || (it.parentNode.host && it.checkVisibility());
    return {
      is_loaded: document.readyState === "complete" && location.href !== "about:blank",
      is_awaited: !wait || this.all(wait).length > 0,
      elements: elements.length,
      lines: elements.filter(isTop).flatMap((it) => this.lines(it)),
    };
  },

  // Gives the lines of what it has clicked. Where each row has its button, it `movesOn` to the next.
  click([selector, movesOn]) {
    const usable = (it) => it.checkVisibility() && !it.matches(":disabled, [aria-disabled=true]");
    window[this.clicked] ??= new Map();
    const [clicked, all] = [window[this.clicked], this.all(selector).filter(usable)];
    const [label] = clicked.values();
    const found = (movesOn && all.find((it) => !clicked.has(it) && it.textContent === label)) || all[0];
    if (found && !clicked.has(found)) clicked.set(found, found.textContent);
    const lines = found ? this.lines(found) : null;
    found?.scrollIntoView();
    found?.click();
    return lines;
  },

  // By less than a screen, as a page may fill only what is in view. Says whether anything moved.
  scroll() {
    const overflows = (it) => /auto|scroll/.test(getComputedStyle(it).overflowY);
    const scrolls = (it) => it.scrollHeight > it.clientHeight && (it === it.ownerDocument.scrollingElement || overflows(it));
    const moves = (it) => {
      const from = it.scrollTop;
      it.scrollBy({ top: it.clientHeight * 0.9, behavior: "instant" });
      return it.scrollTop > from;
    };
    return this.all("*").filter(scrolls).filter(moves).length > 0;
  },

  // A copy of `root` that runs nothing, with what its shadow roots and the site's frames show.
  shown(root) {
    const inert = document.implementation.createHTMLDocument();
    const copy = (node, parent) => {
      const own = parent.appendChild(inert.importNode(node, node.localName === "template"));
      // A frame's links start from its own address.
      for (const name of node.ownerDocument === document ? [] : ["href", "src"]) {
        if (node.hasAttribute?.(name) && typeof node[name] === "string") own.setAttribute(name, node[name]);
      }
      const slotted = node.assignedNodes?.() ?? [];
      const data = node.shadowRoot ? [...node.children].filter((it) => it.matches("script:not([slot])")) : [];
      for (const child of [...(slotted.length ? slotted : (node.shadowRoot ?? node).childNodes), ...data]) {
        copy(child, own);
      }
      const framed = node.contentDocument?.body?.childNodes ?? [];
      const frame = framed.length && parent.appendChild(inert.createElement("div"));
      for (const child of framed) copy(child, frame);
      return own;
    };
    return copy(root, inert.createDocumentFragment());
  },

  // Keeps the body for `dropped`, and gives its HTML.
  remember() {
    window[this.before] = this.shown(document.body);
    return window[this.before].innerHTML.toWellFormed();
  },

  // The rows that a list has dropped since `remember`, inside their ancestors, and whether one grew.
  changes() {
    let hasGrown = false;
    const rows = (list) => [...list.children].filter((it) => it.textContent.trim());
    const dropped = (old, now) => {
      if (!now || old.textContent === now.textContent) return [];
      const [before, after] = [rows(old), rows(now).map((it) => it.textContent)];
      const goesOn = (_, at) => before.slice(at).every((it, n) => it.textContent === after[n]);
      const count = before.findIndex(goesOn);
      hasGrown ||= count === 0 && before.length > 1 && after.length > before.length;
      // Rows that are placed by their style may stand in any order.
      const arePlaced = before.length > 1 && before.every((it) => it.style?.top || it.style?.transform);
      const unpaired = [...now.children];
      const partner = (it) => {
        const at = unpaired.findIndex((other) => other.localName === it.localName && other.id === it.id);
        return at < 0 ? null : unpaired.splice(at, 1)[0];
      };
      let gone = before.slice(0, count);
      if (arePlaced) gone = before.filter((it) => !after.includes(it.textContent));
      else if (count < 0) gone = [...old.children].flatMap((it) => dropped(it, partner(it)));
      old.replaceChildren(...gone);
      return gone.length ? [old] : [];
    };
    const [old] = window[this.before] ? dropped(window[this.before].cloneNode(true), this.shown(document.body)) : [];
    return [old?.innerHTML.toWellFormed() ?? "", hasGrown];
  },

  // `earlier` is what the body held before steps replaced it, and `last` what it held before the
  // last one, if that is to be undone.
  take([earlier, last, limit]) {
    const isFlat = ![...document.querySelectorAll("*")].some((it) => it.shadowRoot || it.contentDocument);
    const root = isFlat && !last ? document.documentElement : this.shown(document.documentElement);
    if (last) root.querySelector("body").replaceChildren();
    const html = root.outerHTML.toWellFormed();
    const body = html.length - "</html>".length - root.querySelector("body")?.outerHTML.length;
    const at = (earlier || last) && body > 0 ? html.indexOf(">", html.indexOf("<body", body - 100)) + 1 : 0;
    const whole = `${document.doctype ? "<!doctype html>" : ""}${html.slice(0, at)}${earlier}${last}${html.slice(at)}`;
    return [location.href, whole.length <= limit ? whole : null];
  },
})
