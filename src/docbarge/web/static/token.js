// Keeps the token out of the address bar, so that a copied address or a bookmark does not hold it. Local
// storage belongs to one port, unlike a cookie. Without this file the token stays in every address.
"use strict";
{
  const address = new URL(location.href);
  const { token, needsToken } = document.documentElement.dataset;
  const kept = localStorage.getItem("token");
  if (token) {
    localStorage.setItem("token", token);
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  } else if (needsToken !== undefined && kept && kept !== address.searchParams.get("token")) {
    document.documentElement.hidden = true;
    address.searchParams.set("token", kept);
    location.replace(address);
  }
}
