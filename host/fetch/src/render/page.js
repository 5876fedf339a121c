// What a tab is asked to do in its page. Each call evaluates one of these.
({
  // `lines` has a hash of each line of the text, to tell what is new and what has gone.
  look(wait) {
    const hash = (text) => [...text].reduce((sum, it) => (Math.imul(sum, 31) + it.codePointAt(0)) | 0, 0);
    const lines = (document.body?.innerText ?? "").split("\n").filter((line) => line.trim());
    return {
      is_loaded: document.readyState === "complete" && location.href !== "about:blank",
      is_awaited: !wait || document.querySelector(wait) !== null,
      elements: document.getElementsByTagName("*").length,
      lines: lines.map(hash),
    };
  },

  click(selector) {
    const usable = (it) => it.checkVisibility() && !it.matches(":disabled, [aria-disabled=true]");
    const found = [...document.querySelectorAll(selector)].find(usable);
    found?.scrollIntoView();
    found?.click();
    return found !== undefined;
  },

  scroll() {
    const scrolls = (it) => it.scrollHeight > it.clientHeight && /auto|scroll/.test(getComputedStyle(it).overflowY);
    for (const it of [document.scrollingElement, ...[...document.querySelectorAll("body, body *")].filter(scrolls)]) {
      it?.scrollTo({ top: it.scrollHeight, behavior: "instant" });
    }
    return true;
  },

  body() {
    return document.body.innerHTML.toWellFormed();
  },

  // `earlier` is what the body held before clicks replaced it.
  take([earlier, limit]) {
    const html = document.documentElement.outerHTML.toWellFormed();
    const body = html.length - "</html>".length - document.body?.outerHTML.length;
    const at = earlier && body > 0 ? html.indexOf(">", html.indexOf("<body", body - 100)) + 1 : 0;
    const whole = `${document.doctype ? "<!doctype html>" : ""}${html.slice(0, at)}${earlier}${html.slice(at)}`;
    return [location.href, whole.length <= limit ? whole : null];
  },
})
