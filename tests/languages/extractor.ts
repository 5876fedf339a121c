import { decode_base64, Input, Output, Page } from "trommel-sdk";

console.log("the top level may print");

// Types leave no JavaScript behind, so the lines below move.
interface Task {
  do: string;
  [key: string]: string;
}

export function extract(input: Input, out: Output): void {
  const task: Task = input.json();
  switch (task.do) {
    case "echo":
      out.emit({ text: task.text });
      return out.emit({ big: 2n ** 63n - 1n, none: null, set: new Set(["only"]) });
    case "long":
      console.log(new Map([["task", task]]), Object.assign(task, { self: task }));
      return out.emit({ id: task.id });
    case "late":
      return out.emit({ cells: "a,b".split(","), day: Date.parse("5 Jan 2024") === 1704412800000 });
    case "page": {
      const page = Page.parse(task.html);
      const item = page.all("li")[1];
      return out.emit({
        texts: [page.text("h1"), page.own_text("h1"), page.text("h2"), item.previous()],
        lists: [page.texts("li").slice(0, 2), page.lines("p")],
        counts: [page.all("li").length, page.word_count("h1")],
        values: [page.attr("a", "href"), page.labelled("Phone"), page.inner_html("b")],
        data: [...page.json_ld(), page.script_data("shop"), input.listing().text("")],
        moves: [item.is("li"), item.closest("ol"), item.next(), Boolean(item.parent())],
        cell: [page.rows("table")[0].Size, item.tag(), decode_base64("w6k=")],
        link: input.resolve("https://example.com/a"),
      });
    }
    case "skip":
      return out.skip("on purpose");
    case "raise":
      out.emit({ text: "never written" });
      throw new Error("gave up"); // raise
    case "selector":
      input.html().first("p["); // selector
      break;
    case "nan":
      return out.emit({ price: Number("ten") }); // nan
    case "null":
      input.html().text(input.json().css ?? null); // null
      break;
    case "half":
      return out.emit({ text: task.text.slice(0, 2) });
    case "loop":
      console.log("about to loop");
      while (true);
  }
}
