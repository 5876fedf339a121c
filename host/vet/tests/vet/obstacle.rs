use trommel_vet::{Obstacle, obstacle};

#[test]
fn obstacles_are_recognised() {
    for (page, kind) in [
        ("<title>Just a moment...</title>", Obstacle::Captcha),
        (
            "<title>Shop</title><h1>Hello</h1><p>Please verify that you are a human.",
            Obstacle::Captcha,
        ),
        ("<title>403 Forbidden</title><h1>Forbidden</h1>", Obstacle::Block),
        ("<title>Shop</title><h1>Sorry, you have been blocked</h1>", Obstacle::Block),
        ("Too Many Requests", Obstacle::Block),
        (
            "<title>Sign in | Shop</title><h1>Welcome back</h1><input type=password>",
            Obstacle::Login,
        ),
        ("<form>Käyttäjä <input> Salasana <input type=password></form>", Obstacle::Login),
        ("<h1>503 Service Temporarily Unavailable</h1>", Obstacle::Outage),
        ("<h1>We’ll be back soon!</h1>", Obstacle::Outage),
        (
            "<title>Shop</title><nav><a href=/>Home</a></nav><h1>Page not found</h1>",
            Obstacle::Error,
        ),
        ("<h1>Oops! Something went wrong.</h1>", Obstacle::Error),
    ] {
        assert_eq!(obstacle(page), Some(kind), "{page}");
    }
}

#[test]
fn ordinary_pages_are_not() {
    let article = format!("<h1>403 Forbidden</h1><p>{}", "What this status means. ".repeat(90));
    for page in [
        "<header><a href=/login>Log in</a><input type=password></header><h1>Tent</h1><p>$90",
        "<div><a href=/login>Sign in</a></div><div class=name>Tent</div><div>$90</div>",
        "<title>The Forbidden City</title><h1>The Forbidden City</h1><p>$12",
        "<title>Peugeot 404 for sale</title><h1>Peugeot 404</h1>",
        "<title>Maintenance Engineer - Jobs</title><h1>Maintenance Engineer</h1>",
        "<title>Technician, Maintenance</title><h1>Technician, Maintenance</h1>",
        "<h1>Tent</h1><p>$1,500.00</p>",
        "<div>Tent</div><div>$1,500.00</div><div>404</div>",
        &article,
    ] {
        assert_eq!(obstacle(page), None, "{page}");
    }
}

#[test]
fn a_price_is_no_status_code() {
    assert_eq!(obstacle("<body><a href=/1>Saw</a><b>$1,503.20</b>"), None);
}
