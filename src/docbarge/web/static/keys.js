// Only conveniences: every view works without this file.
"use strict";

if (matchMedia("(max-width: 760px)").matches) {
  document.querySelector(".filters")?.removeAttribute("open");
}

function moveAmongHits(step) {
  const hits = [...document.querySelectorAll("a.hit")];
  hits[Math.max(0, hits.indexOf(document.activeElement) + step)]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("input")) {
    if (event.key === "Escape") {
      event.preventDefault();
      event.target.blur();
    }
  } else if (event.key === "/") {
    event.preventDefault();
    document.getElementById("q").select();
  } else if (event.key === "j" || event.key === "k") {
    moveAmongHits(event.key === "j" ? 1 : -1);
  } else if (!event.shiftKey) {
    [...document.querySelectorAll("a[data-key]")].find((link) => link.dataset.key === event.key)?.click();
  }
});
