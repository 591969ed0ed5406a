// Links and downloads.
import { button, bytesOf, element, row, setText } from "./dom.js";
import { encodeState } from "./links.js";
import { slideOf } from "./picture.js";

function offer(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function sharingPanel(app) {
  const note = element("p", { class: "hint", role: "status" });
  const fromPython = (title, download) =>
    button(title, async () => {
      const answer = await app.ask({ state: app.state, download });
      setText(note, answer.error ?? "");
      if (!answer.error) offer(answer.name, new Blob([bytesOf(answer.content)]));
    });
  const picture = button("Picture", () => slideOf(app).toBlob((blob) => offer("playground.png", blob)));
  app.watch(() => (picture.disabled = app.overdue)); // it would pair new points with an old verdict
  const files = [picture];
  const certificate = fromPython("Certificate", "certificate");
  app.watch(() => (certificate.hidden = app.state.view !== "prove"));
  if (!app.host.frozen) files.push(fromPython("Table", "table"), fromPython("Model", "model"), fromPython("Python", "python"), certificate);

  const boxes = app.facts.hideable.map((value) => element("input", { type: "checkbox", value }));
  const link = element("input", { type: "text", readonly: true, hidden: true, "aria-label": "Link" });
  async function copy() {
    const hide = app.facts.hideable.filter((part, k) => boxes[k].checked || app.state.hide.includes(part));
    link.value = `${app.host.address}#${await encodeState({ ...app.state, hide }, app.facts.defaults)}`;
    link.hidden = false;
    link.select();
    // A page served over plain HTTP, as to a class, has no navigator.clipboard.
    const copied = await (navigator.clipboard?.writeText(link.value).then(() => true, () => false) ?? document.execCommand("copy"));
    setText(note, copied ? "Copied." : "Copy the link above.");
  }
  const hiding = element(
    "details",
    {},
    element("summary", {}, "Hide controls in the link"),
    row(...boxes.map((box) => element("label", { class: "tick" }, box, box.value))),
  );
  return element(
    "section",
    { class: "card sharing", "data-part": "downloads", "aria-label": "Download and share" },
    element("h2", {}, "Download"),
    element("div", { class: "chips" }, files),
    app.host.address ? [element("h2", {}, "Share"), button("Copy link", copy), link, hiding] : null,
    note,
  );
}
