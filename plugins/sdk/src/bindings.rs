//! The generated side of `wit/`.

/// Bindings of `extractor-plugin`.
#[allow(missing_docs)]
pub mod extractor_world {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "extractor-plugin",
        pub_export_macro: true,
        export_macro_name: "export_extractor_world",
        default_bindings_module: "::trommel_sdk::__private::extractor_world",
    });
}

/// Bindings of `tool-plugin`.
#[allow(missing_docs)]
pub mod tool_world {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "tool-plugin",
        pub_export_macro: true,
        export_macro_name: "export_tool_world",
        default_bindings_module: "::trommel_sdk::__private::tool_world",
    });
}

/// Bindings of `reader-plugin`.
#[allow(missing_docs)]
pub mod reader_world {
    wit_bindgen::generate!({
        path: ["../../wit", "../../wit/reader"],
        world: "trommel:reader/reader-plugin",
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_reader_world",
        default_bindings_module: "::trommel_sdk::__private::reader_world",
    });
}
