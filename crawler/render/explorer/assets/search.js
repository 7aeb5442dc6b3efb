function searchView(model, route) {
  const query = route.q ?? "";
  const hits = model.search(query);
  const item = (file) =>
    h(
      "li",
      null,
      fileLink(model, file),
      h("small", null, `reached by ${number(model.reachedBy[file])} · reaches ${number(model.reaches[file])}`),
    );
  return [
    h("h1", null, "Files"),
    h("p.hint", { role: "status" }, query ? `${counted(hits.length, "file")} with “${query}” in the path.` : `All ${counted(hits.length, "file")}, the most reached first.`),
    hits.length > 0 && h("section.card", null, pagedList("ul.rows.results", hits, item)),
  ];
}

// Arrow keys lead from an input through its results, and Enter opens the first.
function steerResults(event, input, container) {
  const links = [...container.querySelectorAll(".results a")];
  const position = links.indexOf(event.target);
  if (event.target !== input && position < 0) return;
  if (event.key === "Enter" && event.target === input) links[0]?.click();
  else if (event.key === "ArrowDown") links[position + 1]?.focus();
  else if (event.key === "ArrowUp") (links[position - 1] ?? input).focus();
  else return;
  event.preventDefault();
}
