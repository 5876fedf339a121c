//! How a table's delimiter, quoting and header are told.

use serde_json::{Value, json};

use super::{echo, echo_file, project, values};

#[track_caller]
fn rows(name: &str, table: &str, flags: &str) -> Value {
    json!(values(&echo_file(name, table, flags).exits(0)))
}

#[test]
fn the_extension_and_the_header_count_in_choosing_a_delimiter() {
    let expected =
        json!([{ "id": "1", "town, land": "Ry, DK" }, { "id": "2", "town, land": "Å, NO" }]);
    for (name, delimiter) in [("a.psv", "|"), ("a.csv", "|"), ("a.tsv", "\t"), ("a.csv", ";")] {
        let table = "id|town, land\n1|Ry, DK\n2|Å, NO\n".replace('|', delimiter);
        assert_eq!(rows(name, &table, ""), expected, "{name} {delimiter}");
    }
    assert_eq!(rows("a.psv", "a|b;c\n1|2;3\n", ""), json!([{ "a": "1", "b;c": "2;3" }]));
}

#[test]
fn one_column_is_a_table() {
    for cells in
        [["Doe, Jane", "Roe, Al", "Poe, Ed"], ["1,5", "2,25", "3,0"], ["a", "b;c", "d,e,f"]]
    {
        let expected = cells.map(|cell| json!({ "name": cell }));
        assert_eq!(rows("a.csv", &format!("name\n{}\n", cells.join("\n")), ""), json!(expected));
    }
    assert_eq!(rows("a.csv", "tags\na;b\nc;d\n", "--delimiter none")[0], json!({ "tags": "a;b" }));
    assert_eq!(
        rows("a.csv", "Report\nname, age\nAl, 7\n", ""),
        json!([{ "name": "Al", "age": "7" }])
    );
}

#[test]
fn a_comment_is_the_header_only_if_nothing_else_is() {
    let expected = json!([{ "t": "1", "v": "2" }]);
    assert_eq!(rows("a.csv", "# by Meter, site A\n# on Monday, dry\nt,v\n1,2\n", ""), expected);
    assert_eq!(rows("a.csv", "# t,v\n1,2\n", ""), json!([{ "# t": "1", "v": "2" }]));
}

#[test]
fn stray_quotes_never_join_rows_silently() {
    let table = "id,size,n\n1,\"big,5\n2,small,6\n3,12\",7\n";
    echo_file("a.csv", table, "").exits(3).says("quotes join 3 lines");
    assert_eq!(rows("a.csv", table, "--quoting double").as_array().unwrap().len(), 1);
    let apart = rows("a.csv", table, "--quoting none");
    assert_eq!([&apart[0]["size"], &apart[2]["size"]], ["\"big", "12\""]);
    assert_eq!(rows("a.tsv", &table.replace(',', "\t"), ""), apart);
    let address = "id,to,n\n1,\"1 Quay, Flat 2\nRy, DK\",7\n";
    assert_eq!(rows("a.csv", address, "")[0]["to"], "1 Quay, Flat 2\nRy, DK");
}

#[test]
fn a_run_of_nuls_costs_at_most_its_row() {
    let hole = "\0".repeat(500);
    let ran = echo_file("a.csv", format!("a,b\n1,2\n{hole}3,4\n5{hole},6\n7,8\n"), "").exits(3);
    assert_eq!(values(&ran).iter().map(|row| &row["a"]).collect::<Vec<_>>(), ["1", "3", "7"]);
    let odd = "\x01\x02\x03\0\x04\x05 sensor\n";
    echo_file("a.log", odd, "").exits(1).says("binary");
    echo_file("a.log", odd, "--as lines").exits(0).prints("sensor");
}

#[test]
fn any_table_reads_back_however_it_is_written() {
    const SCRAPS: [&str; 9] = ["a", "é", "7", ", ", "; ", "\" ", "\n ", "\\ ", "x y"];
    let (mut random, project, mut expected) = (fastrand::Rng::with_seed(5), project(), Vec::new());
    for file in 0..200 {
        let delimiter = random.choice([",", ";", "\t", "|"]).unwrap();
        let (has_backslashes, end) = (random.bool(), random.choice(["\n", "\r\n"]).unwrap());
        let names: Vec<_> = (0..random.usize(2..6)).map(|nth| format!("name{nth}")).collect();
        let mut table = names.join(delimiter) + end;
        for row in 0..random.usize(2..8) {
            // Only a quote shows how the file escapes.
            let start = if row == 0 { "a \"b\" " } else { "" };
            let mut cell =
                |_| (0..3).fold(start.to_owned(), |it, _| it + random.choice(SCRAPS).unwrap());
            let cells: Vec<String> = names.iter().map(&mut cell).collect();
            let quoted = cells.iter().map(|cell| match has_backslashes {
                true => format!("\"{}\"", cell.replace('\\', "\\\\").replace('"', "\\\"")),
                false => format!("\"{}\"", cell.replace('"', "\"\"")),
            });
            table += &(quoted.collect::<Vec<_>>().join(delimiter) + end);
            expected.push(names.iter().cloned().zip(cells).collect::<Value>());
        }
        project.write(&format!("in/{file:03}.csv"), table);
    }
    let read = values(&echo(&project, "in").exits(0));
    assert_eq!(read.len(), expected.len());
    read.iter().zip(&expected).for_each(|(read, expected)| assert_eq!(read, expected));
}

#[test]
fn a_header_that_names_few_columns_costs_no_row() {
    let expected = json!([{ "name": "Ada", "age": "7", "column_3": "a", "column_4": "b" }]);
    assert_eq!(rows("a.csv", "name,age,,\nAda,7,a,b\n", ""), expected);
    assert_eq!(rows("a.csv", "Sales,May,,\nitem,9,10,11\nboot,1,2,3\n", "")[0]["item"], "boot");
    assert_eq!(rows("a.csv", "For:,Acme,\nitem,n,sum\nboot,1,2\n", "")[0]["item"], "boot");
    assert_eq!(rows("a.csv", "Sales,May,,\na,b,c,d\n1,2,3,4\n", "")[0]["d"], "4");
}

#[test]
fn a_repeated_header_is_no_row_though_it_has_a_byte_order_mark() {
    let joined = "\u{feff}a,b\n1,2\n".repeat(2);
    assert_eq!(values(&echo_file("a.csv", joined, "").exits(3)).len(), 2);
}
