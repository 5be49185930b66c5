// Draws the ratios of a run as an SVG: node checks/bench/chart.mjs RUN.json > CHART.svg
import { readFileSync } from 'node:fs';
import { figure } from './report.mjs';

const SHOWN = /\.(cpu|ready|listed|peak)$|^(start|crds|list\.stored)\.rss$/;
const TICKS = [0.5, 1, 2, 5, 10, 20, 50];
const [WIDTH, LABELS, PLOT, TOP, ROW] = [760, 220, 490, 52, 18];

const rows = JSON.parse(readFileSync(process.argv[2], 'utf8')).metrics.filter(({ name, ratio }) => ratio && SHOWN.test(name));
const bottom = TOP + rows.length * ROW;

function xOf(ratio) {
  const share = Math.log(ratio / TICKS[0]) / Math.log(TICKS.at(-1) / TICKS[0]);
  return Math.round(LABELS + PLOT * Math.min(1, Math.max(0, share)));
}

const text = (x, y, anchor, content) => `<text x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`;

const tick = (ratio) =>
  `<path d="M${xOf(ratio)} ${TOP - 4}V${bottom}" stroke="${ratio === 1 ? '#333' : '#ddd'}"/>` +
  text(xOf(ratio), TOP - 10, 'middle', `${ratio}×`);

function bar({ name, ratio }, index) {
  const y = TOP + index * ROW;
  const [left, right] = [xOf(Math.min(1, ratio)), xOf(Math.max(1, ratio))];
  return (
    text(LABELS - 8, y + 12, 'end', name) +
    `<rect x="${left}" y="${y + 2}" width="${right - left}" height="${ROW - 5}" fill="${ratio < 1 ? '#c0504d' : '#2f6db5'}"/>` +
    text(right + 5, y + 12, 'start', figure(ratio))
  );
}

console.log(
  [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 10}" font-family="sans-serif" font-size="12">`,
    '<title>How many times less CPU, time and memory Pinnace needs</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(WIDTH / 2, 20, 'middle', 'kube-apiserver with etcd, divided by Pinnace. Logarithmic scale; longer is better'),
    ...TICKS.map(tick),
    ...rows.map(bar),
    '</svg>',
  ].join('\n'),
);
