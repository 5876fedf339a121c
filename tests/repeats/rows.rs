use super::*;

const ROWS: &str = "t.csv --extractor strict.wasm --fields name,price";

#[test]
fn a_half_written_last_row_is_taken_and_then_replaced() {
    for out in OUTPUTS {
        let project = project();
        night(project.write("t.csv", "name,price\na,10\nb,2"), out, ROWS).exits(0);
        assert_eq!(column(&project, out, "price"), ["10", "2"], "{out}");
        append(&project, "t.csv", "50\nc,3");
        night(&project, out, ROWS).exits(0);
        append(&project, "t.csv", "\nd,4\n");
        night(&project, out, ROWS).exits(0);
        assert_eq!(column(&project, out, "price"), ["10", "250", "3", "4"], "{out}");
    }
}

#[test]
fn rows_in_another_spelling_are_the_same_and_equal_rows_are_not() {
    for out in OUTPUTS {
        let project = project();
        for table in ["name,price\na,1\na,1\nb,2\n", "price;name\r\n2;b\r\n1;a\r\n1;a\r\n"] {
            night(project.write("t.csv", table), out, ROWS).exits(0);
            assert_eq!(names(&project, out), "a a b", "{out}");
        }
    }
}

#[test]
fn with_a_key_the_latest_value_wins_though_it_was_seen_before() {
    for out in OUTPUTS {
        let project = project();
        for price in ["5", "6", "5"] {
            night(
                project.write("t.csv", format!("name,price\na,{price}\n")),
                out,
                &format!("{ROWS} --key name"),
            )
            .exits(0);
            assert_eq!(column(&project, out, "price"), [price], "{out}");
        }
        assert_eq!(changes(&project), [0, 1, 0], "{out}");
    }
}

#[test]
fn a_key_works_in_a_plain_run_to_a_file() {
    for out in OUTPUTS {
        let project = project();
        for table in ["name,price\na,1\nb,2\nb,3\n", "name,price\nc,4\na,5\n"] {
            project
                .write("t.csv", table)
                .run(&format!("extract {ROWS} --key name --out {out}"))
                .exits(0);
        }
        assert_eq!(column(&project, out, "price"), ["5", "3", "4"], "{out}");
    }
}

#[test]
fn an_output_inside_a_source_folder_is_no_source() {
    let project = project();
    project.write("in/a.jsonl", "{\"name\":\"a\"}\n");
    for source in ["in", "in", "'in/*'"] {
        night(&project, "in/o.jsonl", &format!("{source} {STRICT} --origin")).exits(0);
        assert_eq!(project.read_json("report.json")["sources"].as_array().unwrap().len(), 1);
        assert_eq!(names(&project, "in/o.jsonl"), "a");
    }
}

#[test]
fn an_updated_row_of_a_csv_file_keeps_the_cells_of_a_person() {
    let project = project();
    project.write("o.csv", "name,length,note\na,1,mine\nb,2,too\n");
    project.write("in.jsonl", "{\"name\":\"a\",\"length\":null}\n");
    let job = "--extractor mended.wasm --fields 'name,length:int?' --key name";
    project.run(&format!("extract in.jsonl {job} --out o.csv")).exits(0);
    assert_eq!(project.read("o.csv"), "name,length,note\na,,mine\nb,2,too\n");
}
