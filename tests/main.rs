//! Drives the `trommel` binary as a user does. One module for each topic.

mod support;

mod agent;
mod authoring;
mod check;
mod code;
mod compile;
mod extract;
mod feeds;
mod healing;
mod judged;
mod languages;
mod library;
mod links;
mod mcp;
mod nights;
mod providers;
mod released;
mod repeats;
mod resume;
mod review;
mod runs;
mod sandbox;
mod schemas;
mod sdk;
mod sinks;
mod sites;
mod sources;
mod tools;
mod vetting;
mod want;
