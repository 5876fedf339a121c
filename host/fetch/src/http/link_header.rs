use trommel_net::HeaderMap;
use trommel_net::header::LINK;

/// The target of the `Link` that has `rel=next`, as it is written.
pub(super) fn next(headers: &HeaderMap) -> Option<String> {
    let links = headers.get_all(LINK).iter().filter_map(|links| links.to_str().ok());
    links.flat_map(|links| links.split('<').skip(1)).find_map(|link| {
        let (target, parameters) = link.split_once('>')?;
        let mut parameters = parameters.split([';', ',']).filter_map(|it| it.split_once('='));
        let (_, relations) =
            parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
        let mut relations = relations.split([' ', '"', '\'']);
        relations.any(|it| it.eq_ignore_ascii_case("next")).then(|| target.trim().into())
    })
}
