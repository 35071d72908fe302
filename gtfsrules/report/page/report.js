const rules = [...document.querySelectorAll(".rule")].map(node => [node, node.textContent.toLowerCase()]);
document.getElementById("filter").addEventListener("input", event => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  for (const [node, text] of rules) node.hidden = !words.every(word => text.includes(word));
  document.getElementById("no-match").hidden = rules.some(([node]) => !node.hidden);
});
