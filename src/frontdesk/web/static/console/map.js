// Draws a view's points in clusters. It asks no other site for anything, unless tiles are configured.

import { SCRIPTED } from "./live.js";

const RELOAD_MS = 5000;
const TONES = ["plain", "", "warning", "danger"]; // A cluster takes the last that any of its points has.

const element = document.getElementById("map");
const { path, tiles, attribution } = element.dataset;
const legend = JSON.parse(element.dataset.legend);
const map = L.map(element, { minZoom: 2, maxZoom: 18, attributionControl: Boolean(tiles) }).setView([20, 0], 2);
const icons = TONES.map((tone) => L.divIcon({ className: `pin ${tone}`, iconSize: [24, 24] }));
const clusters = L.markerClusterGroup({ showCoverageOnHover: false, maxClusterRadius: 50, iconCreateFunction: clusterIcon }).addTo(map);
const shown = new Map(); // Each line from the server, and its marker.
let timer;

function clusterIcon(cluster) {
  const worst = cluster.getAllChildMarkers().reduce((most, { options }) => Math.max(most, options.rank), 0);
  const count = cluster.getChildCount();
  const size = 28 + 5 * String(count).length;
  return L.divIcon({ className: `cluster ${TONES[worst]}`, html: count.toLocaleString(), iconSize: [size, size] });
}

function marker(line) {
  const [latitude, longitude, tone, ...rest] = line.split(",");
  const [id, rank] = [rest.join(","), TONES.indexOf(tone)];
  return L.marker([+latitude, +longitude], { icon: icons[rank], title: `${id} ${legend[tone] ?? ""}`.trim(), id, rank });
}

async function get(url) {
  const response = await fetch(url, { headers: SCRIPTED }).catch(() => null);
  return response?.ok && !response.redirected ? response.text() : null;
}

async function load() {
  const text = await get(`${path}/points${location.search}`);
  timer = null;
  if (text === null) return;
  const lines = new Set(text.split("\n").filter(Boolean));
  const gone = [...shown.keys()].filter((line) => !lines.has(line));
  const added = [...lines].filter((line) => !shown.has(line)).map((line) => [line, marker(line)]);
  if (added.length && !shown.size) {
    map.fitBounds(added.map(([, each]) => each.getLatLng()), { padding: [40, 40], maxZoom: 15, animate: false });
  }
  if (gone.length) clusters.removeLayers(gone.map((line) => shown.get(line)));
  if (added.length) clusters.addLayers(added.map(([, each]) => each));
  for (const line of gone) shown.delete(line);
  for (const [line, each] of added) shown.set(line, each);
  document.getElementById("located").textContent = `${lines.size.toLocaleString()} on the map`;
}

async function open({ layer, originalEvent }) {
  if (originalEvent.type === "keypress" && originalEvent.key !== "Enter") return;
  const card = await get(`${path}/id/${encodeURIComponent(layer.options.id)}/card`);
  map.openPopup(card ?? "This could not be loaded.", layer.getLatLng(), { minWidth: 200 });
}

if (tiles) {
  const credit = Object.assign(document.createElement("span"), { textContent: attribution }).outerHTML;
  L.tileLayer(tiles, { attribution: credit, referrerPolicy: "origin" }).addTo(map);
}
L.control.scale().addTo(map);
clusters.on("click keypress", open);
document.addEventListener("refreshed", () => (timer ??= setTimeout(load, shown.size > 1000 ? RELOAD_MS : 0)));
timer = setTimeout(load);
