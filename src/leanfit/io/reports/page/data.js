// The page's data, as packing.py wrote them, and the two ways in which the page touches the DOM.
// Text from the data reaches the page only through textContent.

const byId = (id) => document.getElementById(id);

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function inflate(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const records = (await inflate("records").text()).trimEnd().split("\n");
const planes = new Uint8Array(await inflate("arrays").arrayBuffer());

/** Return an array's values, and `error(value)`, below which a read-out shows no digit. */
function unpack({ start, count, centre, bits }) {
  const number = new DataView(new ArrayBuffer(8));
  const values = Array.from({ length: count }, (_, i) => {
    for (let byte = 0; byte < 8; byte++) number.setUint8(byte, planes[start + byte * count + i]);
    return centre + number.getFloat64(0, true);
  });
  // An exact value is shown whole if it looks measured, and to a millionth of the range if not.
  const [low, high] = extent(values.filter(Number.isFinite));
  const whole = (value) => Number(value.toPrecision(13)) === value;
  const spare = (value) => (whole(value) ? 0 : 1e-6 * Math.min(high - low, Math.abs(value)));
  const error = (value) => (bits < 53 ? Math.abs(value - centre) * 2 ** -bits : spare(value));
  return Object.assign(values, { error });
}
