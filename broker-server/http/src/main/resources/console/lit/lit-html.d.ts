// The build puts lit-html.js in this directory.
export * from "lit-html";
