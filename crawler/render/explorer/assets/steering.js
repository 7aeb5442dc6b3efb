// Moving through the matrix and through search results by keyboard.

function steerMatrix(matrix, closedHref) {
  const [head, body] = matrix.children;
  // The headings scroll sideways with the cells, but stay in view while the page scrolls down.
  head.addEventListener("scroll", () => (body.scrollLeft = head.scrollLeft));
  body.addEventListener("scroll", () => (head.scrollLeft = body.scrollLeft));

  // The cells are one stop for Tab; the arrow keys move within them.
  let tabStop = body.querySelector("[aria-current]") ?? body.querySelector("a");
  for (const link of body.querySelectorAll("a")) link.tabIndex = link === tabStop ? 0 : -1;
  const markColumn = ({ target }) => {
    head.querySelector(".marked")?.classList.remove("marked");
    head.querySelector(".headings").children[target.dataset.column]?.classList.add("marked");
  };
  body.addEventListener("mouseover", markColumn);
  body.addEventListener("focusin", (event) => {
    if (!event.target.matches("a")) return;
    tabStop.tabIndex = -1;
    tabStop = event.target;
    tabStop.tabIndex = 0;
    markColumn(event);
  });
  body.addEventListener("keydown", (event) => {
    if (event.key === "Escape") location.hash = closedHref;
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = neighbourOf(tabStop, event.key);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

// Up and down keep to the column while it has cells left, and then take the nearest one.
function neighbourOf(link, key) {
  const line = link.closest(".line");
  const own = [...line.querySelectorAll("a")];
  if (key === "ArrowLeft" || key === "ArrowRight") return own[own.indexOf(link) + (key === "ArrowLeft" ? -1 : 1)];
  const lines = [...line.parentElement.children];
  const ahead = key === "ArrowUp" ? lines.slice(0, lines.indexOf(line)).reverse() : lines.slice(lines.indexOf(line) + 1);
  if (!link.matches(".cell")) return ahead[0]?.querySelector("a");
  const distance = (cell) => Math.abs(cell.dataset.column - link.dataset.column);
  const rows = ahead.map((each) => [...each.querySelectorAll(".cell")]).filter((cells) => cells.length);
  return rows.flat().find((cell) => distance(cell) === 0) ?? rows[0]?.sort((a, b) => distance(a) - distance(b))[0];
}

// Arrow keys lead from an input through its results, and Enter opens the first.
function steerResults(event, input, container) {
  const links = [...container.querySelectorAll(".results a.path:not(small a)")];
  const position = links.indexOf(event.target);
  if (event.target !== input && position < 0) return;
  if (event.key === "Enter" && event.target === input) links[0]?.click();
  else if (event.key === "ArrowDown") links[position + 1]?.focus();
  else if (event.key === "ArrowUp") (links[position - 1] ?? input).focus();
  else return;
  event.preventDefault();
}
