use trommel_sdk::prelude::*;

type Json = serde_json::Value;

const PRODUCT: &str = "[itemtype$='/Product'], [itemtype$='/product'], [itemtype$='/Product/'], [itemtype$='/IndividualProduct'], [itemtype$='/ProductGroup'], [itemtype$='/Book']";

// ---------- values ----------

/// The first positive amount in a text, in any usual notation.
fn amount(text: &str) -> Option<f64> {
    let mut text = text.replace(|c: char| c.is_whitespace(), " ");
    // 19€99
    let joined = regex!(r"^([0-9][0-9 .]*?) ?€ ?([0-9]{2})$")
        .captures(text.trim())
        .map(|c| format!("{},{}", &c[1], &c[2]));
    if let Some(j) = joined {
        text = j;
    }
    let text = text.replace(" ,", ",").replace(", ", ",");
    let m = regex!(r"[0-9]{1,3}(?:[ '’][0-9]{3})+(?:[.,][0-9]{1,2})?|[0-9]+(?:[.,][0-9]+)*").find(&text)?;
    let s: String = m.as_str().chars().filter(|c| c.is_ascii_digit() || *c == '.' || *c == ',').collect();
    let digits = |p: &str| p.chars().filter(|c| c.is_ascii_digit()).collect::<String>();
    let normal = match s.rfind(|c: char| c == '.' || c == ',') {
        Some(i) if s.len() - i != 4 || s.starts_with('0') || s.contains('.') && s.contains(',') => {
            format!("{}.{}", digits(&s[..i]), &s[i + 1..])
        }
        _ => digits(&s),
    };
    normal.parse::<f64>().ok().filter(|v| v.is_finite() && *v > 0.0)
}

/// An amount from metadata, where a point is normally the decimal mark.
fn machine_amount(text: &str) -> Option<f64> {
    let t = text.trim();
    let grouped = regex!(r"^[1-9][0-9]{0,2}\.[0-9]{2}[1-9]$").is_match(t);
    match t.parse::<f64>() {
        Ok(v) if !grouped => Some(v).filter(|v| v.is_finite() && *v > 0.0),
        _ => amount(t),
    }
}

fn has_currency(text: &str) -> bool {
    regex!(r"(?i)[€$£¥₽₹₺₴₩₪₫฿円元원]|zł|kč|руб|грн|лв|[0-9][,.:]-|(?:^|[^a-z])(?:eur|usd|gbp|chf|pln|sek|nok|dkk|czk|huf|ron|rub|aud|cad|aed|sar|inr|kr|lei|ft|tl|kn|rs|rp|rm)(?:[^a-z]|$)").is_match(text)
}

/// The identifier after a label such as "SKU:" or "Artikel-Nr.".
fn labelled_sku(text: &str) -> Option<String> {
    let re = regex!(
        r"(?i)(?:^|[\s(|])(?:sku|(?:item|article|product|catalog(?:ue)?|stock) ?(?:number|no|code|id|#)|art(?:ikel|icle|ikkel)?[.\- ]*(?:nummer|nr|no)|(?:bestell|produkt|vare)[.\- ]*(?:nummer|nr)|r[ée]f(?:[ée]rence|erencia|erência)?|code (?:article|produit)|cod(?:ice|\.)?(?: articolo| prodotto| produs)?|c[óo]d(?:igo)?(?: d[eo] produc?to)?|produkta kods|preces kods|prekės kodas|tootekood|kod produktu|kód produktu|nr produktu|cikkszám|tuotenumero|ürün kodu|артикул|код товар[ау]|арт|קוד (?:ה?מוצר|פריט)|מספר (?:מוצר|פריט|קטלוגי)|מק\W{0,2}ט|رمز المنتج|رقم المنتج|کد (?:کالا|محصول)|κωδικός(?: προϊόντος)?|mã sản phẩm|kode produk|รหัสสินค้า|상품 ?(?:번호|코드)|商品番号|商品コード|商品编号)[\s.:#：°№]+([A-Za-z0-9][A-Za-z0-9._/-]*)"
    );
    for c in re.captures_iter(text) {
        let id = c[1].trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        if id.len() >= 3 && id.chars().any(|c| c.is_ascii_digit()) {
            return Some(id.to_string());
        }
    }
    None
}

fn clean_sku(raw: &str) -> Option<String> {
    let mut s = raw.trim();
    if let Some((label, rest)) = s.split_once(|c: char| c == ':' || c == '#') {
        if !label.chars().any(|c| c.is_ascii_digit()) {
            s = rest.trim();
        }
    }
    let lower = s.to_lowercase();
    if matches!(lower.as_str(), "" | "0" | "-" | "n/a" | "null" | "none" | "undefined" | "sku")
        || s.len() > 80
        || s.starts_with('$')
        || s.starts_with("//")
        || s.contains("{{")
    {
        return None;
    }
    // Words around a single code are a label or a category.
    let words: Vec<&str> = s.split_whitespace().collect();
    let is_code = |w: &str| w.chars().any(|c| c.is_ascii_digit());
    let codes: Vec<&str> = words.iter().copied().filter(|w| is_code(w)).collect();
    if codes.len() == 1 && words.iter().all(|w| is_code(w) || w.chars().any(|c| c.is_lowercase())) {
        return Some(codes[0].to_string());
    }
    if codes.len() > 1 && regex!(r"^[^0-9 ]*[a-z][^0-9 ]* ").is_match(s) {
        if let Some(i) = s.find(codes[0]) {
            return Some(s[i..].to_string());
        }
    }
    Some(words.join(" "))
}

fn says_out(text: &str) -> bool {
    regex!(r"(?i)out of stock|sold out|no longer available|currently unavailable|not in stock|^unavailable|^not available|ausverkauft|vergriffen|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)|épuisé|rupture de stock|indisponible|plus disponible|non disponib|esaurito|agotado|sin stock|no disponible|esgotado|indisponível|uitverkocht|niet (?:meer )?(?:op voorraad|leverbar|leverbaar|beschikbaar)|niedostępny|brak w magazynie|vyprodáno|slutsåld|slut i lager|udsolgt|utsolgt|loppuunmyyty|nav pieejam|izpārdots|išparduota|stoc epuizat|elfogyott|tükendi|stokta yok|нет в наличии|немає в наявності|在庫切れ|売り切れ|缺货|품절").is_match(text)
}

/// Whether an availability value means in stock, if it says either.
fn availability(text: &str) -> Option<bool> {
    let k: String = text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    if k == "oos"
        || k == "false"
        || ["outofstock", "soldout", "discontinued", "unavailable", "notavailable"].iter().any(|w| k.contains(*w))
        || says_out(text)
    {
        Some(false)
    } else if ["instock", "limitedavail", "preorder", "presale", "backorder", "onlineonly", "instoreonly", "available", "enstock"]
        .iter()
        .any(|w| k.contains(*w))
    {
        Some(true)
    } else {
        None
    }
}

/// In stock if any offer is.
fn any_available(states: Vec<bool>) -> Option<bool> {
    if states.is_empty() { None } else { Some(states.contains(&true)) }
}

/// The share of a name's words that occur in the page's title.
fn likeness(name: &str, title: &str) -> f64 {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|w| w.len() > 1).collect();
    if words.is_empty() {
        return 0.0;
    }
    words.iter().filter(|w| title.contains(**w)).count() as f64 / (words.len() as f64 + 0.5)
}

fn meta(page: &Page, names: &[&str]) -> Option<String> {
    names.iter().find_map(|n| {
        page.attr(&format!("meta[property='{n}'], meta[name='{n}']"), "content")
            .filter(|s| !s.trim().is_empty())
    })
}

// ---------- JSON-LD ----------

fn scalar(v: &Json) -> Option<String> {
    match v {
        Json::String(s) if !s.trim().is_empty() => Some(s.trim().to_string()),
        Json::Number(n) => Some(n.to_string()),
        Json::Array(a) => a.iter().find_map(scalar),
        Json::Object(_) => v.get("@id").and_then(scalar),
        _ => None,
    }
}

fn offers_of(v: &Json, found: &mut Vec<Json>) {
    match v {
        Json::Array(a) => {
            for item in a {
                offers_of(item, found);
            }
        }
        Json::Object(_) => {
            found.push(v.clone());
            for name in ["offers", "Offers", "hasVariant"] {
                offers_of(&v[name], found);
            }
        }
        _ => {}
    }
}

fn ld_price(v: &Json) -> Option<f64> {
    match v {
        Json::Number(n) => n.as_f64().filter(|p| *p > 0.0),
        Json::String(s) => machine_amount(s),
        Json::Array(a) => a.iter().find_map(ld_price),
        Json::Object(_) => {
            let kind = v["priceType"].to_string();
            if ["ListPrice", "Strikethrough", "MSRP"].iter().any(|k| kind.contains(*k)) {
                return None;
            }
            ["price", "Price", "lowPrice", "priceSpecification"].iter().find_map(|k| ld_price(&v[*k]))
        }
        _ => None,
    }
}

/// The main product, followed by its offers and variants.
fn ld_product(page: &Page, title: &str) -> Vec<Json> {
    let mut best: Option<(f64, Json)> = None;
    for top in page.json_ld() {
        for o in [&top, &top["mainEntity"]] {
            let kind = o["@type"].to_string().to_lowercase();
            if !kind.contains("product") && o["offers"].is_null() {
                continue;
            }
            let mut score = likeness(o["name"].as_str().unwrap_or(""), title);
            if !o["offers"].is_null() || !o["hasVariant"].is_null() {
                score += 0.4;
            }
            if best.as_ref().map_or(true, |b| score > b.0 + 0.1) {
                best = Some((score, o.clone()));
            }
        }
    }
    let mut found = Vec::new();
    if let Some((_, product)) = best {
        offers_of(&product, &mut found);
    }
    found
}

// ---------- markup ----------

fn names(e: &Element) -> String {
    format!("{} {}", e.attr("", "class").unwrap_or_default(), e.attr("", "id").unwrap_or_default()).to_lowercase()
}

/// Applies a test to an element and its ancestors, short of those that hold a main heading.
fn within(e: &Element, levels: usize, test: fn(&Element) -> bool) -> bool {
    if test(e) {
        return true;
    }
    let mut at = e.parent();
    for _ in 0..levels {
        let Some(p) = at else { break };
        if p.is("body, html, main") {
            break;
        }
        if test(&p) {
            return p.first("h1").is_none();
        }
        at = p.parent();
    }
    false
}

/// Part of another product, or of the site's furniture.
fn foreign(e: &Element) -> bool {
    within(e, 25, |p| {
        p.is("nav, footer, [itemprop=isRelatedTo], [itemprop=isSimilarTo], [itemprop=itemListElement]")
            || regex!(r"related|recommend|(?:^|[ _-])reco(?:[ _-]|$)|up-?sell|cross-?sell|similar|recently|also-?(?:bought|like|viewed)|mini-?(?:cart|basket)|product-?tile").is_match(&names(p))
    })
}

fn hidden(e: &Element) -> bool {
    within(e, 12, |p| {
        p.is("template, [hidden], .hidden, .hide, .none, .is-hidden, .ng-hide, .modal, .popup, .mfp-hide")
            || p.is(".d-none") && !names(p).contains("-block") && !names(p).contains("-flex")
            || p.attr("", "style").is_some_and(|s| s.replace(' ', "").contains("display:none"))
    })
}

fn old_price(e: &Element) -> bool {
    within(e, 2, |p| {
        p.is("del, s, strike")
            || regex!(r"(?:^|[ _-]|price)(?:old|was|rrp|msrp|uvp|before|previous)|list[_-]?price|original|strike|streich|crossed|line-through|compare|barre").is_match(&names(p))
    })
}

fn nesting(e: &Element) -> usize {
    let mut n = 0;
    let mut at = e.parent();
    while let Some(p) = at {
        if p.is(PRODUCT) {
            n += 1;
        }
        at = p.parent();
    }
    n
}

fn main_scope(page: &Page, title: &str) -> Option<Element> {
    let scopes = page.all(PRODUCT);
    let count = scopes.len();
    let mut best: Option<(f64, Element)> = None;
    for (i, s) in scopes.into_iter().take(60).enumerate() {
        let headed = s.first("h1").is_some();
        if !headed && foreign(&s) {
            continue;
        }
        let name = s
            .all("[itemprop=name]")
            .iter()
            .take(10)
            .filter_map(|n| n.attr("", "content").or_else(|| n.text("")))
            .map(|n| likeness(&n, title))
            .fold(0.0, f64::max);
        if !headed && count > 2 && name < 0.5 {
            continue;
        }
        let score = name + (if headed { 2.0 } else { 0.0 }) + (if i == 0 { 0.3 } else { 0.0 });
        if best.as_ref().map_or(true, |b| score > b.0) {
            best = Some((score, s));
        }
    }
    best.map(|b| b.1)
}

/// The elements that give a microdata property of the main product.
fn props(page: &Page, scope: &Option<Element>, name: &str) -> Vec<Element> {
    let css = format!("[itemprop~='{name}']");
    if let Some(s) = scope {
        let level = nesting(s) + 1;
        let own: Vec<Element> = s.all(&css).into_iter().filter(|e| nesting(e) == level && !foreign(e)).collect();
        if !own.is_empty() {
            return own;
        }
    }
    let loose: Vec<Element> = page.all(&css).into_iter().filter(|e| nesting(e) == 0 && !foreign(e)).collect();
    if scope.is_some() && loose.len() > 2 { Vec::new() } else { loose }
}

fn prop_text(e: &Element) -> Option<String> {
    e.attr("", "content")
        .filter(|s| !s.trim().is_empty())
        .or_else(|| e.attr("", "href"))
        .or_else(|| e.text(""))
}

/// The ancestors of the product's heading, nearest first.
fn regions(page: &Page, title: &str) -> Vec<Element> {
    let mut best: Option<(f64, Element)> = None;
    for h in page.all("h1, h2[itemprop=name], [class*=product-title], [class*=product-name], #productName").into_iter().take(40) {
        let Some(text) = h.text("") else { continue };
        let mut score = likeness(&text, title) + (if h.is("h1") { 0.3 } else { 0.0 });
        if h.closest("[itemtype*=Breadcrumb], .modal, nav").is_some() {
            score -= 0.6;
        }
        if best.as_ref().map_or(true, |b| score > b.0) {
            best = Some((score, h));
        }
    }
    let mut found = Vec::new();
    let mut at = match best {
        Some((_, h)) => h.parent(),
        None => page.first("body"),
    };
    while let Some(e) = at {
        at = if e.is("body") { None } else { e.parent() };
        found.push(e);
    }
    found
}

/// The amount that an element shows, with cents that are set apart as a superscript.
fn shown_amount(e: &Element) -> Option<f64> {
    let text = e.text("")?;
    if let Some(cents) = e.text("sup, [class*=cents], [class*=decimal], [class*=fraction]") {
        let cents: String = cents.chars().filter(|c| c.is_ascii_digit()).collect();
        let digits: String = text.chars().filter(|c| c.is_ascii_digit()).collect();
        if cents.len() == 2 && digits.len() > 2 && digits.len() < 9 && digits.ends_with(cents.as_str()) {
            return digits.parse::<f64>().ok().map(|v| v / 100.0).filter(|v| *v > 0.0);
        }
    }
    amount(&text)
}

fn visible_price(regions: &[Element]) -> Option<f64> {
    let css = "[class*=price], [class*=Price], [id*=price], [id*=Price], [class*=prix], [class*=preis], [class*=prezzo], [class*=precio], [class*=preco], [class*=prijs], [class*=cena], [data-testid*=price], [class*=price] ins";
    for region in regions {
        let mut best: Option<(i32, f64)> = None;
        for e in region.all(css).into_iter().take(80) {
            let Some(text) = e.text("") else { continue };
            if text.chars().count() > 50 || regex!(r"(?i)%|^-|\b(?:was|rrp|uvp|msrp|save|statt)\b|/ ?(?:mo|kg|100)").is_match(&text) {
                continue;
            }
            let Some(value) = shown_amount(&e) else { continue };
            let aside = within(&e, 3, |p| {
                regex!(r"shipping|delivery|livraison|versand|saving|install?ment|monthly|per-?unit|filter|subtotal").is_match(&names(p))
            });
            if aside || old_price(&e) || foreign(&e) || hidden(&e) {
                continue;
            }
            let currency = has_currency(&text);
            if !currency && !e.parent().and_then(|p| p.text("")).is_some_and(|t| has_currency(&t)) {
                continue;
            }
            let mut score = if currency { 2 } else { 0 };
            if regex!(r"[0-9]+(?:[.,' ][0-9]+)*").find_iter(&text).count() > 1 {
                score -= 3;
            }
            if e.is("ins") || regex!(r"sale|special|current|final|now|new|actual|reduced|our-?price").is_match(&names(&e)) {
                score += 1;
            }
            if best.map_or(true, |b| score > b.0) {
                best = Some((score, value));
            }
        }
        if let Some((_, value)) = best {
            return Some(value);
        }
    }
    None
}

fn visible_sku(regions: &[Element]) -> Option<String> {
    for region in regions {
        for line in region.lines("") {
            if line.len() < 160 {
                if let Some(id) = labelled_sku(&line) {
                    return Some(id);
                }
            }
        }
        for e in region.all(".sku, #sku, .product-sku, .product_sku, .product__sku, .sku-value, .product-code, .productCode, .product-reference, .article-number, .item-number, tr, dl") {
            let Some(text) = e.text("") else { continue };
            let id = if e.is("tr, dl") {
                labelled_sku(&e.texts("th, td, dt, dd").join(" "))
            } else if text.len() <= 50 && text.chars().any(|c| c.is_ascii_digit()) {
                clean_sku(&text)
            } else {
                None
            };
            if id.is_some() && !foreign(&e) {
                return id;
            }
        }
    }
    None
}

fn visible_stock(regions: &[Element]) -> Option<bool> {
    let css = "[class*=stock], [class*=Stock], [id*=stock], [class*=availab], [class*=Availab], [id*=availab], [class*=sold], [class*=dispo], button, input[type=submit]";
    for region in regions {
        let mut states = Vec::new();
        for e in region.all(css).into_iter().take(120) {
            let Some(text) = e.text("").or_else(|| e.attr("", "value")) else { continue };
            if text.chars().count() > 90 {
                continue;
            }
            let out = says_out(&text);
            let buy = !e.is("[disabled], .disabled")
                && regex!(r"(?i)^(?:in stock|en stock|auf lager|lieferbar|op voorraad|в наличии)|add to (?:cart|bag|basket)|in den warenkorb|ajouter au panier|aggiungi al carrello|añadir a|in winkelwagen|do koszyka|в корзину").is_match(&text);
            if !out && !buy || hidden(&e) || foreign(&e) {
                continue;
            }
            let option = within(&e, 3, |p| {
                p.is("select") || regex!(r"swatch|(?:^|[ _-])sizes?(?:[ _-]|$)|in-?store|pickup").is_match(&names(p))
            });
            if !option {
                states.push(!out);
            }
        }
        if !states.is_empty() {
            return any_available(states);
        }
    }
    None
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let title = format!(
        "{} {}",
        page.text("title").or_else(|| page.inner_html("title")).unwrap_or_default(),
        meta(&page, &["og:title"]).unwrap_or_default()
    )
    .to_lowercase();
    let ld = ld_product(&page, &title);
    let scope = main_scope(&page, &title);
    let near = regions(&page, &title);

    let micro_price = |name: &str| -> Option<f64> {
        props(&page, &scope, name).iter().filter(|e| !old_price(e)).find_map(|e| {
            e.attr("", "content").and_then(|c| machine_amount(&c)).or_else(|| shown_amount(e))
        })
    };
    let price = ld
        .iter()
        .find_map(ld_price)
        .or_else(|| micro_price("price"))
        .or_else(|| micro_price("lowPrice"))
        .or_else(|| {
            ["product:sale_price:amount", "product:price:amount", "og:price:amount"]
                .iter()
                .find_map(|n| meta(&page, &[*n]).and_then(|s| machine_amount(&s)))
        })
        .or_else(|| visible_price(&near));

    let ld_id = |name: &str| -> Option<String> { ld.iter().find_map(|o| scalar(&o[name]).and_then(|s| clean_sku(&s))) };
    let micro_id = |name: &str| -> Option<String> {
        props(&page, &scope, name).iter().find_map(|e| prop_text(e).and_then(|s| clean_sku(&s)))
    };
    // A part number that is also the product's key in the shop's URL is the shop's own.
    let address = page.attr("link[rel=canonical]", "href").or_else(|| meta(&page, &["og:url"])).unwrap_or_default();
    let own_mpn = || -> Option<String> {
        ld_id("mpn").or_else(|| micro_id("mpn")).filter(|id| {
            id.chars().any(|c| c.is_ascii_digit())
                && address.split(|c: char| "/?&=".contains(c)).any(|part| part == id.as_str())
        })
    };
    let product_name = format!("{} {}", title, ld.first().and_then(|o| o["name"].as_str()).unwrap_or("").to_lowercase());
    let sku = ld_id("sku")
        .or_else(|| micro_id("sku"))
        .map(|id| {
            // Some shops put the model name into the SKU field.
            let named = product_name.contains(id.to_lowercase().as_str());
            let worded = id.contains(' ') && id.chars().any(|c| c.is_alphabetic());
            let better = if worded {
                visible_sku(&near).filter(|v| !id.starts_with(v.as_str())).or_else(|| own_mpn())
            } else if named {
                own_mpn()
            } else {
                None
            };
            better.unwrap_or(id)
        })
        .or_else(|| micro_id("productID"))
        .or_else(|| visible_sku(&near))
        .or_else(|| own_mpn())
        .or_else(|| ld_id("productID"))
        .or_else(|| ld_id("productId"))
        .or_else(|| {
            meta(&page, &["product:retailer_item_id", "product:sku", "og:sku", "sku", "product:retailer_part_no"])
                .and_then(|s| clean_sku(&s))
        })
        .or_else(|| {
            page.all("form[data-product-sku], form [data-product-sku], input[name=sku]")
                .iter()
                .filter(|e| !foreign(e))
                .find_map(|e| e.attr("", "data-product-sku").or_else(|| e.attr("", "value")))
                .and_then(|s| clean_sku(&s))
        });

    let stock = any_available(
        ld.iter().filter_map(|o| scalar(&o["availability"])).filter_map(|s| availability(&s)).collect(),
    )
    .or_else(|| {
        any_available(
            props(&page, &scope, "availability").iter().filter_map(prop_text).filter_map(|s| availability(&s)).collect(),
        )
    })
    .or_else(|| meta(&page, &["product:availability", "og:availability"]).and_then(|s| availability(&s)))
    .or_else(|| visible_stock(&near));

    ensure!(
        price.is_some() || sku.is_some() || stock.is_some() || !ld.is_empty() || scope.is_some() || page.text("h1").is_some(),
        "no product found on the page"
    );
    out.emit(record! { "price": price, "sku": sku, "in_stock": stock.unwrap_or(true) })
}
