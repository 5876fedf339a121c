// What a tab is asked to do in its page. Each call evaluates one of these.
({
  // Where the body is kept from before a step.
  before: Symbol.for("trommel"),

  // A hash of each line of text, to tell what is new and what has gone.
  lines(element) {
    const hash = (text) => [...text].reduce((sum, it) => (Math.imul(sum, 31) + it.codePointAt(0)) | 0, 0);
    const lines = (element?.innerText ?? "").split("\n").filter((line) => line.trim());
    return lines.map(hash);
  },

  look(wait) {
    return {
      is_loaded: document.readyState === "complete" && location.href !== "about:blank",
      is_awaited: !wait || document.querySelector(wait) !== null,
      elements: document.getElementsByTagName("*").length,
      lines: this.lines(document.body),
    };
  },

  // Gives the lines of what it has clicked.
  click(selector) {
    const usable = (it) => it.checkVisibility() && !it.matches(":disabled, [aria-disabled=true]");
    const found = [...document.querySelectorAll(selector)].find(usable);
    const lines = found ? this.lines(found) : null;
    found?.scrollIntoView();
    found?.click();
    return lines;
  },

  // By less than a screen, as a page may fill only what is in view. Says whether anything moved.
  scroll() {
    const scrolls = (it) => it.scrollHeight > it.clientHeight && /auto|scroll/.test(getComputedStyle(it).overflowY);
    const inner = [...document.querySelectorAll("body, body *")].filter(scrolls);
    const moves = (it) => {
      const from = it.scrollTop;
      it.scrollBy({ top: it.clientHeight * 0.9, behavior: "instant" });
      return it.scrollTop > from;
    };
    return [document.scrollingElement ?? document.body, ...inner].filter(moves).length > 0;
  },

  // A copy of `root` that runs nothing, with what its shadow roots and the site's frames show.
  shown(root) {
    const inert = document.implementation.createHTMLDocument();
    const copy = (node, parent) => {
      const own = parent.appendChild(inert.importNode(node, node.localName === "template"));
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

  // The rows that a list has dropped from its start since `remember`, inside their ancestors.
  dropped() {
    const rows = (list) => [...(list?.children ?? [])].filter((it) => it.textContent.trim());
    const dropped = (old, now) => {
      if (!now || old.textContent === now.textContent) return [];
      const [before, after] = [rows(old), rows(now)];
      const goesOn = (_, at) => before.slice(at).every((it, n) => it.textContent === after[n]?.textContent);
      const count = before.findIndex(goesOn);
      const gone = count < 0 ? [...old.children].flatMap((it, n) => dropped(it, now.children[n])) : before.slice(0, count);
      old.replaceChildren(...gone);
      return gone.length ? [old] : [];
    };
    const [old] = window[this.before] ? dropped(window[this.before], this.shown(document.body)) : [];
    return old?.innerHTML.toWellFormed() ?? "";
  },

  // `earlier` is what the body held before steps replaced it.
  take([earlier, limit]) {
    const isFlat = ![...document.querySelectorAll("*")].some((it) => it.shadowRoot || it.contentDocument);
    const root = isFlat ? document.documentElement : this.shown(document.documentElement);
    const html = root.outerHTML.toWellFormed();
    const body = html.length - "</html>".length - root.querySelector("body")?.outerHTML.length;
    const at = earlier && body > 0 ? html.indexOf(">", html.indexOf("<body", body - 100)) + 1 : 0;
    const whole = `${document.doctype ? "<!doctype html>" : ""}${html.slice(0, at)}${earlier}${html.slice(at)}`;
    return [location.href, whole.length <= limit ? whole : null];
  },
})
