use trommel_sdk::prelude::*;

const HEADINGS: &str = "h1, h2, h3, h4, h5, h6";
const CHROME: &str = "nav, footer, #comments, .comments, .comment-list, .comments-area, #sidebar";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Ingredients,
    Steps,
}

// ---------- text ----------

fn collapse(text: &str) -> String {
    text.replace(['\u{200b}', '\u{feff}'], "")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

fn has_markup(text: &str) -> bool {
    regex!(r"</?[A-Za-z][^>]*>|&#?[A-Za-z0-9]+;").is_match(text)
}

/// Decodes entities and drops tags, even when they were escaped twice.
fn clean(text: &str) -> String {
    let mut text = text.to_string();
    for _ in 0..3 {
        if !has_markup(&text) {
            break;
        }
        let page = Page::parse(&format!("<html><body>{}</body></html>", text));
        text = page.lines("body").join(" ");
    }
    collapse(&text)
}

/// Cuts one string into its lines or paragraphs.
fn split_text(text: &str) -> Vec<String> {
    let text = regex!(r"(?i)(?:<|&lt;)(?:br\s*/?|/p|/li|/div|/h[1-6])(?:>|&gt;)")
        .replace_all(text, "\n")
        .to_string();
    text.split(['\n', '\r']).map(clean).filter(|s| !s.is_empty()).collect()
}

fn is_title_of(text: &str, part: Part) -> bool {
    if text.chars().count() > 70 {
        return false;
    }
    match part {
        Part::Ingredients => regex!(
            r"(?i)^\W*(?:the |recipe |les |gli )?(?:ingr[eé]di[eë]n\w*|zutaten|składniki|suroviny|hozzávalók|malzemeler|ингредиенты|υλικά|材料|what you(?:.ll| will)? need|you(?:.ll| will) need)(?:\W*$|\s*[:(]|\s+(?:for|para|pour|per|für|voor|list|needed)\b|\s+\d)"
        )
        .is_match(text),
        Part::Steps => regex!(
            r"(?i)^\W*(?:the |recipe |cooking )?(?:(?:instructions?|directions?|method|steps|procedure|pr[eé]paration|preparaci[oó]n|elaboraci[oó]n|instrucciones|pasos(?: a seguir)?|preparazione|procedimento|zubereitung|anleitung|bereiding(?:swijze)?|werkwijze|modo de (?:preparo|fazer)|preparação|étapes|fremgangsmåd?t?e|gör så här|przygotowanie|postup|elkészítés|приготовление|εκτέλεση|作り方|what to do)\W*$|how to (?:make|cook|prepare)\b|c[oó]mo (?:hacer|preparar)\b)"
        )
        .is_match(text),
    }
}

fn is_stop(text: &str) -> bool {
    text.chars().count() < 60
        && regex!(
            r"(?i)^\W*(?:(?:recipe |cook.s |chef.s )?(?:notes?|notas?|tips?|video|equipment|tags|print|reviews?|ratings?)\W*$|nutrition|(?:\d+ )?comments?\b|related\b|share\b|you (?:may|might) also|more recipes|leave a |did you (?:make|try)|tried this|posted in|filed under)"
        )
        .is_match(text)
}

/// A paragraph whose first sentence promotes or credits someone, and that is not numbered as a step.
fn is_sign_off(text: &str) -> bool {
    if text.chars().next().is_some_and(|c| c.is_numeric()) {
        return false;
    }
    let opening = text.split(['.', '!']).next().unwrap_or(text);
    regex!(
        r"(?i)\b(?:instagram|facebook|pinterest|twitter|tiktok|newsletter|subscribe|(?:follow|tag) (?:me|us))\b|^\W*(?:for more\b.*\b(?:recipes|tips|ideas)\b|(?:recipe |photos? )?(?:adapted from|courtesy of|reprinted)\b|(?:recipe|photos?) (?:by|from)\b)"
    )
    .is_match(opening)
}

fn is_group_heading(text: &str) -> bool {
    let starts_with_amount = text.chars().next().is_some_and(|c| c.is_numeric());
    !starts_with_amount && text.ends_with(':') && text.chars().count() < 70
}

fn tidy(items: Vec<String>, part: Part, displayed: bool) -> Vec<String> {
    let mut list: Vec<String> = Vec::new();
    for item in items {
        let mut text = collapse(&item);
        if displayed {
            text = regex!(r"^(?:[▢□☐•·▪●✓✔]\s*|[-–*]\s+)").replace(&text, "").to_string();
            if regex!(r"(?i)^(?:advertisement|(?:[0-9½/.]+x\s*)+|us customary|metric|(?:de)?select all|add (?:all )?to .*list|cook mode.*|prevent your screen.*)$")
                .is_match(&text)
            {
                continue;
            }
        }
        if !text.chars().any(|c| c.is_alphanumeric()) {
            continue;
        }
        let drop = match part {
            Part::Ingredients => {
                is_group_heading(&text)
                    || is_title_of(&text, part)
                    || regex!(r"(?i)^for the [^\d,:]{1,35}$").is_match(&text)
            }
            Part::Steps => {
                regex!(r"(?i)^(?:step|paso|étape|schritt|stap)?\s*\d+\W*$").is_match(&text)
                    || (displayed
                        && (is_title_of(&text, part)
                            || (is_group_heading(&text) && text.split(' ').count() <= 5)))
            }
        };
        if !drop {
            list.push(text);
        }
    }
    // A closing plug or credit is no step of the method.
    if displayed && part == Part::Steps {
        while list.len() > 1 && list.last().is_some_and(|last| is_sign_off(last)) {
            list.pop();
        }
    }
    // A list repeated for another layout counts once.
    let n = list.len();
    for copies in [4, 3, 2] {
        let size = n / copies;
        if size > 0 && n % copies == 0 && (size..n).all(|i| list[i] == list[i - size]) {
            list.truncate(size);
            break;
        }
    }
    list
}

// ---------- numbers ----------

fn positive(minutes: f64) -> Option<u64> {
    if minutes >= 0.5 { Some(minutes.round() as u64) } else { None }
}

fn number(text: &str) -> Option<f64> {
    match text {
        "½" => Some(0.5),
        "¼" => Some(0.25),
        "¾" => Some(0.75),
        _ => match text.split_once('/') {
            Some((a, b)) => Some(a.parse::<f64>().ok()? / b.parse::<f64>().ok()?.max(1.0)),
            None => text.replace(',', ".").parse::<f64>().ok(),
        },
    }
}

/// The duration that a text starts with, such as "1 hr 20 mins".
fn spoken_minutes(text: &str) -> Option<u64> {
    let lower = text.to_lowercase();
    let mut total = 0.0;
    let mut pending: Option<f64> = None;
    let mut last_unit = f64::MAX;
    for token in regex!(r"[0-9]+(?:[.,/][0-9]+)?|[½¼¾]|\p{L}+").find_iter(&lower) {
        let word = token.as_str();
        if !word.chars().all(|c| c.is_alphabetic()) {
            let value = number(word)?;
            // A fraction adds to the number before it; the end of a range replaces it.
            pending = Some(if value < 1.0 { pending.unwrap_or(0.0) + value } else { value });
            continue;
        }
        let unit = match word {
            "d" | "day" | "days" | "día" | "días" | "jour" | "jours" => 1440.0,
            "h" | "hr" | "hrs" | "hour" | "hours" | "hora" | "horas" | "heure" | "heures"
            | "std" | "stunde" | "stunden" | "ora" | "ore" | "uur" | "timer" | "tim" | "godz"
            | "ч" | "час" | "часа" | "時間" => 60.0,
            "m" | "mn" | "mins" | "min" | "мин" | "минут" | "分" => 1.0,
            w if w.starts_with("minu") => 1.0,
            "and" | "to" | "y" | "et" | "e" | "und" | "about" | "approx" | "approximately"
            | "around" | "ca" | "under" => continue,
            _ => {
                pending = None;
                break;
            }
        };
        if let Some(value) = pending.take() {
            if unit >= last_unit {
                break;
            }
            total += value * unit;
            last_unit = unit;
        }
    }
    if last_unit == 60.0 {
        total += pending.filter(|v| *v < 60.0).unwrap_or(0.0);
    }
    positive(total)
}

fn minutes(text: &str) -> Option<u64> {
    let text = text.trim();
    if let Ok(value) = text.parse::<u32>() {
        return positive(value as f64);
    }
    if let Some(c) = regex!(
        r"(?i)^P(?:0+Y)?(?:0+M)?(?:([0-9.]+)D)?T?(?:([0-9.]+)H)?(?:([0-9.]+)M)?(?:([0-9.]+)S)?$"
    )
    .captures(text)
    {
        let part = |i: usize| c.get(i).and_then(|m| m.as_str().parse::<f64>().ok()).unwrap_or(0.0);
        return positive(part(1) * 1440.0 + part(2) * 60.0 + part(3) + part(4) / 60.0);
    }
    if let Some(c) = regex!(r"^([0-9]{1,2}):([0-9]{2})(?::[0-9]{2})?$").captures(text) {
        return positive(number(&c[1])? * 60.0 + number(&c[2])?);
    }
    let start = text.find(|c: char| c.is_numeric())?;
    spoken_minutes(&text[start..])
}

fn count(text: &str) -> Option<u64> {
    if let Some(c) = regex!(
        r"(?i)([0-9]+)(?:[.,][0-9]+)?(?:\s*(?:-|–|—|~|to|or|a|à|bis|tot)\s*([0-9]+))?(\s*dozen)?"
    )
    .captures(text)
    {
        let low = c[1].parse::<u32>().ok()?;
        let high = c.get(2).and_then(|m| m.as_str().parse::<u32>().ok()).unwrap_or(low);
        let value = low.max(high) as u64 * if c.get(3).is_some() { 12 } else { 1 };
        return if value > 0 { Some(value) } else { None };
    }
    let words = [
        "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
        "twelve",
    ];
    let lower = text.to_lowercase();
    let found = lower
        .split(|c: char| !c.is_alphabetic())
        .filter_map(|word| words.iter().position(|w| *w == word))
        .max();
    found.map(|i| i as u64 + 1)
}

fn sum(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.or(b).map(|_| a.unwrap_or(0).saturating_add(b.unwrap_or(0)))
}

// ---------- JSON-LD ----------

fn find_recipes(value: &Value, found: &mut Vec<Value>) {
    match value {
        Value::Array(list) => list.iter().for_each(|v| find_recipes(v, found)),
        Value::Object(map) => {
            let kind = value["@type"].to_string();
            if regex!(r#"(?i)["/:]recipe""#).is_match(&kind) {
                found.push(value.clone());
            } else {
                map.values().for_each(|v| find_recipes(v, found));
            }
        }
        _ => {}
    }
}

fn ld_items(value: &Value, list: &mut Vec<String>) {
    match value {
        Value::String(text) => list.extend(split_text(text)),
        Value::Array(items) => {
            for item in items {
                match item.as_str() {
                    Some(text) if items.len() > 1 => list.push(clean(text)),
                    _ => ld_items(item, list),
                }
            }
        }
        Value::Object(_) => {
            let before = list.len();
            ld_items(&value["itemListElement"], list);
            for key in ["text", "description", "item", "name"] {
                if list.len() > before {
                    break;
                }
                match value[key].as_str() {
                    Some(text) => {
                        let text = clean(text);
                        if !text.is_empty() {
                            list.push(text);
                        }
                    }
                    None => ld_items(&value[key], list),
                }
            }
        }
        _ => {}
    }
}

fn ld_list(recipe: &Value, part: Part) -> Vec<String> {
    let keys = match part {
        Part::Ingredients => ["recipeIngredient", "ingredients", "recipeIngredients"],
        Part::Steps => ["recipeInstructions", "instructions", "step"],
    };
    let mut list = Vec::new();
    for key in keys {
        if list.is_empty() {
            ld_items(&recipe[key], &mut list);
        }
    }
    tidy(list, part, false)
}

fn ld_number(value: &Value, read: fn(&str) -> Option<u64>) -> Option<u64> {
    match value {
        Value::String(text) => read(&clean(text)),
        Value::Number(n) => read(&n.to_string()),
        Value::Array(list) => {
            // ["4", "4-6 servings"]: a range wins over its bare start.
            let range = list.iter().find(|v| {
                v.as_str().is_some_and(|s| regex!(r"^\D*\d+\s*(?:-|–|to)\s*\d").is_match(s))
            });
            range
                .and_then(|v| ld_number(v, read))
                .or_else(|| list.iter().find_map(|v| ld_number(v, read)))
        }
        Value::Object(_) => ["maxValue", "value", "@value", "minValue"]
            .iter()
            .find_map(|key| ld_number(&value[*key], read)),
        _ => None,
    }
}

// ---------- the page as displayed ----------

fn is_all_bold(element: &Element, text: &str) -> bool {
    !text.chars().any(|c| c.is_numeric())
        && text.chars().count() < 50
        && element.first("a").is_none()
        && element.text("strong, b").is_some_and(|bold| bold == text)
}

/// The entries that one element holds.
fn entries(element: &Element, part: Part) -> Vec<String> {
    let items = element.all("li");
    if !items.is_empty() {
        let mut list = Vec::new();
        for item in &items {
            if item.first("li").is_some() {
                if part == Part::Steps {
                    list.extend(item.own_text(""));
                }
                continue;
            }
            let headings = item.texts(HEADINGS);
            let lines = item.lines("");
            let kept: Vec<String> = lines
                .iter()
                .filter(|line| part == Part::Ingredients || !headings.contains(*line))
                .filter(|line| {
                    part == Part::Ingredients
                        || !regex!(r"(?i)^(?:step\s*)?\d+\W*$").is_match(line.as_str())
                })
                .cloned()
                .collect();
            let text = kept.join(" ");
            if !is_all_bold(item, &text) {
                list.push(text);
            }
        }
        return list;
    }
    if element.is("li") {
        return vec![element.lines("").join(" ")];
    }
    let rows = element.all("tr");
    if !rows.is_empty() {
        return rows.iter().map(|row| row.texts("td").join(" ")).collect();
    }
    let skipped = element.texts("h1, h2, h3, h4, h5, h6, button, figcaption");
    element.lines("").into_iter().filter(|line| !skipped.contains(line)).collect()
}

fn from_markup(root: &Element, part: Part) -> Vec<String> {
    // Each selector, and whether one match is one entry.
    let selectors: &[(&str, bool)] = match part {
        Part::Ingredients => &[
            (".wprm-recipe-ingredient", true),
            ("[itemprop~='recipeIngredient'], [itemprop~='ingredients']", true),
            (".tasty-recipes-ingredients, .mv-create-ingredients, .ERSIngredients", false),
            (".wpurp-recipe-ingredient, .jetpack-recipe-ingredient, .p-ingredient, li.ingredient", true),
        ],
        Part::Steps => &[
            (".wprm-recipe-instruction-text", true),
            (".wprm-recipe-instruction", true),
            ("[itemprop~='recipeInstructions']", false),
            (".tasty-recipes-instructions, .mv-create-instructions, .ERSInstructions", false),
            (".jetpack-recipe-directions, .e-instructions", false),
            (".wpurp-recipe-instruction, li.instruction", true),
        ],
    };
    for &(css, single) in selectors {
        let matches = root.all(css);
        let mut list = Vec::new();
        for element in &matches {
            if element.first(css).is_some() {
                continue;
            }
            let Some(text) = element.text("") else {
                list.extend(element.attr("", "content").map(|s| clean(&s)));
                continue;
            };
            if single && element.first("li").is_none() && matches.len() > 1 {
                // The amount may stand beside the marked name, in the same list item.
                let row = element
                    .closest("li, tr")
                    .filter(|row| part == Part::Ingredients && row.all(css).len() == 1)
                    .and_then(|row| row.text(""));
                if !(element.is("li") && is_all_bold(element, &text)) {
                    list.push(row.unwrap_or(text));
                }
            } else {
                list.extend(entries(element, part));
            }
        }
        let list = tidy(list, part, true);
        if !list.is_empty() {
            return list;
        }
    }
    Vec::new()
}

fn is_container(element: &Element, css: &str, part: Part) -> bool {
    let other = match part {
        Part::Ingredients => "[class*='nstruction'], [class*='irections'], [class*='method']",
        Part::Steps => "ul[class*='ngredients'], div[class*='ngredients'], section[class*='ngredients']",
    };
    element.is(css)
        && element.is("div, section, ul, ol, li, p, table, aside")
        && !element.is(".hentry, .post")
        && element.first("h1").is_none()
        && element.first(other).is_none()
        && element.closest(CHROME).is_none()
}

fn from_classes(root: &Element, part: Part) -> Vec<String> {
    let selectors: &[&str] = match part {
        Part::Ingredients => &["[class*='ngredient'], [id*='ngredient'], [class*='zutaten']"],
        Part::Steps => &[
            "[class*='nstruction'], [id*='nstruction'], [class*='irections'], [id*='irections']",
            "[class*='method'], [class*='Method'], [id*='method']",
            "[class*='steps'], [class*='Steps'], [id*='steps'], [class*='recipe-step'], .step",
            "[class*='reparation'], [id*='reparation'], [class*='reparacion'], [class*='ubereitung']",
        ],
    };
    for &css in selectors {
        let mut groups: Vec<Vec<String>> = Vec::new();
        for element in root.all(css) {
            if !is_container(&element, css, part) {
                continue;
            }
            let mut nested = false;
            let mut above = element.parent();
            while let Some(ancestor) = above {
                if is_container(&ancestor, css, part) {
                    nested = true;
                    break;
                }
                above = ancestor.parent();
            }
            if nested {
                continue;
            }
            let group = tidy(entries(&element, part), part, true);
            if !group.is_empty() && (group.len() == 1 || !groups.contains(&group)) {
                groups.push(group);
            }
        }
        let list = tidy(groups.concat(), part, true);
        let enough = match part {
            Part::Ingredients => list.len() >= 2,
            Part::Steps => list.iter().any(|s| s.chars().count() > 30),
        };
        if enough {
            return list;
        }
    }
    Vec::new()
}

fn heading_rank(element: &Element) -> Option<u32> {
    element.tag().to_lowercase().strip_prefix('h')?.parse::<u32>().ok()
}

fn starts_with_amount(text: &str) -> bool {
    text.chars().count() < 140
        && regex!(r"^[-–•*▢\s]*[0-9½¼¾⅓⅔⅛]").is_match(text)
        && !regex!(r"^\d+[.)]\s").is_match(text)
}

fn from_headings(root: &Element, part: Part) -> Vec<String> {
    let other = if part == Part::Steps { Part::Ingredients } else { Part::Steps };
    let mut best: Vec<String> = Vec::new();
    let mut best_score = 0;
    for heading in root.all("h2, h3, h4, h5, h6, p, strong, b, dt, summary, div[class*='title'], div[class*='head']") {
        let Some(title) = heading.text("") else { continue };
        if !is_title_of(&title, part) || heading.closest(CHROME).is_some() {
            continue;
        }
        let rank = heading_rank(&heading).unwrap_or(6);
        // Climb out of wrappers that hold only the heading.
        let mut anchor = heading;
        for _ in 0..4 {
            let Some(parent) = anchor.parent() else { break };
            let length = parent.text("").map_or(0, |t| t.len());
            if length > title.len() + 20 {
                break;
            }
            anchor = parent;
        }
        let mut list: Vec<String> = Vec::new();
        let mut next = anchor.next();
        while let Some(element) = next {
            next = element.next();
            if element.is("script, style, noscript, figure, button, form, aside, br") {
                continue;
            }
            let lines = element.lines("");
            let Some(first) = lines.first() else { continue };
            if is_title_of(first, other) || is_stop(first) {
                break;
            }
            if let Some(level) = heading_rank(&element) {
                let subheading = regex!(r"(?i)^(?:for|para|pour|für|step)\b|:$").is_match(first);
                if level <= rank && !subheading && !list.is_empty() {
                    break;
                }
                continue;
            }
            if lines.len() == 1 && is_all_bold(&element, first) {
                continue;
            }
            let found = entries(&element, part);
            if part == Part::Ingredients
                && element.first("li").is_none()
                && found.iter().any(|s| s.chars().count() > 160)
            {
                if list.is_empty() {
                    continue;
                }
                break;
            }
            list.extend(found);
            // Prose after a numbered list is no longer the method.
            if part == Part::Steps
                && element.is("ol")
                && next.as_ref().is_some_and(|n| {
                    n.is("p") && n.text("").is_some_and(|t| t.chars().count() > 70)
                })
            {
                break;
            }
        }
        let list = tidy(list, part, true);
        if list.is_empty() {
            continue;
        }
        let score = match part {
            Part::Ingredients => 1 + list.iter().filter(|s| starts_with_amount(s)).count(),
            Part::Steps => if title.split(' ').count() <= 2 { 2 } else { 1 },
        };
        if score > best_score {
            best_score = score;
            best = list;
        }
    }
    best
}

fn displayed(root: &Element, part: Part) -> Vec<String> {
    let mut list = from_markup(root, part);
    if list.is_empty() {
        list = from_classes(root, part);
    }
    if list.is_empty() {
        list = from_headings(root, part);
    }
    list
}

/// The last resort: the longest run of short lines with amounts, and the prose after it.
fn from_lines(lines: &[String]) -> (Vec<String>, Vec<String>) {
    let ends_run = |line: &str| {
        is_title_of(line, Part::Steps)
            || is_stop(line)
            || (!starts_with_amount(line)
                && (line.chars().count() > 100
                    || (line.chars().count() > 40 && line.ends_with('.'))))
    };
    let (mut best, mut best_score) = ((0, 0), 0);
    let mut i = 0;
    while i < lines.len() {
        let titled = is_title_of(&lines[i], Part::Ingredients);
        if !titled && !starts_with_amount(&lines[i]) {
            i += 1;
            continue;
        }
        let mut start = i;
        let mut end = i + 1;
        while end < lines.len() && !ends_run(lines[end].as_str()) {
            if is_title_of(&lines[end], Part::Ingredients) {
                start = end;
            }
            end += 1;
        }
        let amounts = lines[start..end].iter().filter(|l| starts_with_amount(l)).count();
        let score = amounts + if is_title_of(&lines[start], Part::Ingredients) { 3 } else { 0 };
        if amounts * 3 >= end - start && score > best_score {
            best = (start, end);
            best_score = score;
        }
        i = end;
    }
    if best_score < 3 {
        return (Vec::new(), Vec::new());
    }
    let steps: Vec<String> = lines[best.1..]
        .iter()
        .take_while(|line| !is_stop(line))
        .filter(|line| line.chars().count() > 40 || line.ends_with(['.', '!']))
        .cloned()
        .collect();
    (
        tidy(lines[best.0..best.1].to_vec(), Part::Ingredients, true),
        tidy(steps, Part::Steps, true),
    )
}

fn marked_number(root: &Element, css: &str, read: fn(&str) -> Option<u64>) -> Option<u64> {
    for element in root.all(css) {
        for name in ["content", "datetime"] {
            if let Some(value) = element.attr("", name).and_then(|s| read(&s)) {
                return Some(value);
            }
        }
        if let Some(value) = element.text("").filter(|s| s.len() < 100).and_then(|s| read(&s)) {
            return Some(value);
        }
    }
    None
}

/// A time split over one element for each unit.
fn card_minutes(root: &Element, name: &str) -> Option<u64> {
    let mut total = 0.0;
    for (unit, factor) in [("days", 1440.0), ("hours", 60.0), ("minutes", 1.0)] {
        let css = format!(".wprm-recipe-{}_time-{}", name, unit);
        if let Some(value) = root.text(&css).and_then(|s| count(&s)) {
            total += value as f64 * factor;
        }
    }
    positive(total)
}

fn marked_minutes(root: &Element, name: &str) -> Option<u64> {
    card_minutes(root, name).or_else(|| {
        let css = format!(
            "[itemprop~='{0}Time'], .tasty-recipes-{0}-time, .mv-create-time-{0}",
            name
        );
        marked_number(root, &css, minutes)
    })
}

/// The total, preparation and cooking times that follow their labels.
fn labelled_minutes(lines: &[String]) -> [Option<u64>; 3] {
    let mut found = [None; 3];
    for (i, line) in lines.iter().enumerate() {
        if line.chars().count() > 140 {
            continue;
        }
        for c in regex!(
            r"(?i)\b(?:(total(?: time)?|ready in|tiempo total|temps total|tempo totale?|gesamtzeit|totale tijd)|(prep(?:aration)?\.?(?: time)?|preparaci[oó]n|préparation|preparazione|vorbereitungszeit|arbeitszeit)|(cook(?:ing)? time|bak(?:e|ing) time|cook(?:ing)?|cocci[oó]n|cuisson|cottura|kochzeit|backzeit))\b"
        )
        .captures_iter(line)
        {
            let Some(label) = c.get(0) else { continue };
            let slot = if c.get(1).is_some() { 0 } else if c.get(2).is_some() { 1 } else { 2 };
            if found[slot].is_some() || line.ends_with('.') && line.chars().count() > 50 {
                continue;
            }
            let mut rest = line[label.end()..].to_string();
            if !rest.chars().any(|ch| ch.is_alphanumeric()) && line.chars().count() < 30 {
                rest = lines.get(i + 1).cloned().unwrap_or_default();
                if rest.parse::<u32>().is_ok() {
                    rest = format!("{} {}", rest, lines.get(i + 2).map_or("", |s| s.as_str()));
                }
            }
            found[slot] = spoken_minutes(&rest);
        }
    }
    found
}

fn labelled_servings(lines: &[String]) -> Option<u64> {
    for (i, line) in lines.iter().enumerate() {
        if line.chars().count() > 140 {
            continue;
        }
        if let Some(c) = regex!(
            r"(?i)\b(?:serves|servings|yields?|makes|portions|portionen|porciones|raciones|comensales|porzioni|porções|rendimento|porties)\b\s*:?\s*(?:about|approx\w*\.?|around|up to)?\s*((?:[0-9]|(?:one|two|three|four|five|six|eight|ten|twelve)\b).{0,14})"
        )
        .captures(line)
        {
            if let Some(value) = count(&c[1]) {
                return Some(value);
            }
        }
        if let Some(c) = regex!(
            r"(?i)([0-9]+(?:\s*(?:-|–|to)\s*[0-9]+)?)\s*(?:servings?|portions?|portionen|people|persons|personas|personnes|personen|persone|porciones|raciones|porzioni|porções|porties)\b"
        )
        .captures(line)
        {
            if !line.to_lowercase().contains("size") {
                if let Some(value) = count(&c[1]) {
                    return Some(value);
                }
            }
        }
        if regex!(r"(?i)^(?:serves|servings|yields?|makes|portions|portionen|porciones|raciones|porzioni)\W*$")
            .is_match(line)
        {
            if let Some(value) = lines.get(i + 1).filter(|s| s.len() < 40).and_then(|s| count(s)) {
                return Some(value);
            }
        }
    }
    None
}

fn displayed_title(root: &Element) -> Option<String> {
    if let Some(title) = root.text(
        ".wprm-recipe-name, .tasty-recipes-title, .mv-create-title-primary, .ERSName, .jetpack-recipe-title",
    ) {
        return Some(title);
    }
    for element in root.all("[itemtype*='/Recipe'] [itemprop~='name']") {
        let own = element
            .parent()
            .and_then(|p| p.closest("[itemtype]"))
            .is_some_and(|scope| scope.is("[itemtype*='/Recipe']"));
        if own {
            if let Some(title) = element.text("").or_else(|| element.attr("", "content")) {
                return Some(title);
            }
        }
    }
    let site = root.attr("meta[property='og:site_name']", "content").unwrap_or_default();
    let meta = root
        .attr("meta[property='og:title']", "content")
        .or_else(|| root.inner_html("title"))
        .map(|s| clean(&s))
        .unwrap_or_default();
    let headings: Vec<String> = root
        .all("h1")
        .iter()
        .filter(|h| !h.is("[class*='site-'], [class*='logo']") && h.closest("#header, nav").is_none())
        .filter_map(|h| h.text(""))
        .filter(|t| !t.eq_ignore_ascii_case(&site))
        .collect();
    let lower = meta.to_lowercase();
    headings
        .iter()
        .find(|t| lower.starts_with(&t.to_lowercase()))
        .cloned()
        .or_else(|| root.text("h1.entry-title, h1.post-title, h1[class*='recipe'], article h1, main h1"))
        .or_else(|| headings.first().cloned())
        .or_else(|| {
            regex!(r"\s+[|–—»·-]\s+")
                .split(&meta)
                .find(|s| !s.is_empty() && !s.eq_ignore_ascii_case(&site))
                .map(|s| s.to_string())
        })
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let root = page
        .first("body")
        .and_then(|body| body.parent())
        .or_else(|| page.first("html"))
        .context("the page has no HTML")?;

    let mut recipes: Vec<Value> = Vec::new();
    for value in page.json_ld() {
        find_recipes(&value, &mut recipes);
    }
    if recipes.is_empty() {
        // JSON-LD is often broken by raw line breaks or trailing commas.
        for script in page.all("script[type*='ld+json']") {
            let code = script.inner_html("").unwrap_or_default();
            let code = code.replace(|c: char| c.is_control(), " ");
            let code = regex!(r",\s*([\]}])").replace_all(&code, "${1}").to_string();
            if let Ok(value) = serde_json::from_str::<Value>(code.trim().trim_end_matches(';')) {
                find_recipes(&value, &mut recipes);
            }
        }
    }
    let none = Value::Null;
    let full = recipes.iter().find(|r| !ld_list(r, Part::Ingredients).is_empty());
    let ld: &Value = full.or(recipes.first()).unwrap_or(&none);

    let lines: Vec<String> = [".entry-content", "main", "body"]
        .iter()
        .map(|css| page.lines(*css))
        .find(|lines| lines.len() >= 12)
        .unwrap_or_else(|| page.lines("body"));

    let mut ingredients = ld_list(ld, Part::Ingredients);
    if ingredients.is_empty() {
        ingredients = displayed(&root, Part::Ingredients);
    }
    let mut instructions = if full.is_some() { ld_list(ld, Part::Steps) } else { Vec::new() };
    if instructions.is_empty() {
        instructions = displayed(&root, Part::Steps);
    }
    if instructions.is_empty() {
        instructions = ld_list(ld, Part::Steps);
    }
    if ingredients.is_empty() || instructions.is_empty() {
        let (loose_ingredients, loose_steps) = from_lines(&lines);
        if ingredients.is_empty() {
            ingredients = loose_ingredients;
        }
        if instructions.is_empty() {
            instructions = loose_steps;
        }
    }
    ensure!(!ingredients.is_empty(), "missing the ingredients");
    ensure!(!instructions.is_empty(), "missing the instructions");

    let ld_title = ld["name"]
        .as_str()
        .or(ld["headline"].as_str())
        .map(clean)
        .filter(|s| !s.is_empty());
    let title = if full.is_some() {
        ld_title.or_else(|| displayed_title(&root))
    } else {
        displayed_title(&root).or(ld_title)
    };
    let mut title = collapse(&title.context("missing the recipe's name")?);
    if let Some(site) = page.attr("meta[property='og:site_name']", "content") {
        for separator in [" | ", " - ", " – ", " — "] {
            if let Some(bare) = title.strip_suffix(format!("{}{}", separator, site.trim()).as_str()) {
                title = bare.to_string();
            }
        }
    }

    let total_minutes = ld_number(&ld["totalTime"], minutes)
        .or_else(|| marked_minutes(&root, "total"))
        .or_else(|| sum(ld_number(&ld["prepTime"], minutes), ld_number(&ld["cookTime"], minutes)))
        .or_else(|| {
            let [total, prep, cook] = labelled_minutes(&lines);
            total.or_else(|| {
                sum(
                    marked_minutes(&root, "prep").or(prep),
                    marked_minutes(&root, "cook").or(cook),
                )
            })
        });

    let servings = ld_number(&ld["recipeYield"], count)
        .or_else(|| ld_number(&ld["yield"], count))
        .or_else(|| {
            marked_number(
                &root,
                "[itemprop~='recipeYield'], .wprm-recipe-servings, .tasty-recipes-yield, .mv-create-yield, .p-yield",
                count,
            )
        })
        .or_else(|| labelled_servings(&lines));

    out.emit(record! {
        "title": title,
        "ingredients": ingredients,
        "instructions": instructions,
        "total_minutes": total_minutes,
        "servings": servings
    })
}
