const find = (selector) => document.querySelector(selector);
const articles = [...document.querySelectorAll("article")];
let chosen = null; // The row of the confusion whose sentences are shown.

function filter() {
  const query = find("input").value.toLowerCase();
  for (const article of articles) {
    const confusions = article.dataset.confusions.split(" ");
    const parts = [...article.querySelectorAll("h3, pre")];
    article.hidden =
      (chosen && !confusions.includes(chosen.dataset.confusion)) ||
      !parts.some((part) => part.textContent.toLowerCase().includes(query));
  }
  const shown = articles.filter((article) => !article.hidden).length;
  const filtered = Boolean(chosen || query);
  find("output").value = `${filtered ? `${shown} of ` : ""}${articles.length} sentences`;
  find("button").hidden = !filtered;
}

function choose(row) {
  chosen?.classList.remove("chosen");
  chosen = row;
  chosen?.classList.add("chosen");
  filter();
  find("#sentences").scrollIntoView();
}

for (const row of document.querySelectorAll("[data-confusion]")) {
  row.onclick = () => choose(row);
  row.onkeydown = (event) => event.key === "Enter" && choose(row);
}
find("input").oninput = filter;
find("button").onclick = () => {
  find("input").value = "";
  choose(null);
};
find("select").onchange = ({ target: { value } }) => {
  const [sign, key] = value.startsWith("-") ? [-1, value.slice(1)] : [1, value];
  const order = (a, b) => sign * (a.dataset[key] - b.dataset[key]);
  const sorted = document.createDocumentFragment();
  find("main").replaceChildren();
  for (const article of [...articles].sort(order)) sorted.append(article);
  find("main").append(sorted);
};
