// The build puts lit-html.js in this folder.
export * from "lit-html";
