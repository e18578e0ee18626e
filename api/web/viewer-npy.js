/* Reads NumPy's .npy format: a short text header, then the values in C order. */


/**
 * A complex element takes two of `values`: its real part, then its imaginary part.
 * @typedef {{shape: number[], complex: boolean, values: Float64Array}} Npy
 */

/** @type {Record<string, (bytes: ArrayBuffer) => Float64Array>} */
const DECODERS = {
  "<f8": (bytes) => new Float64Array(bytes),
  "<c16": (bytes) => new Float64Array(bytes),
  "<f4": (bytes) => new Float64Array(new Float32Array(bytes)),
  "<c8": (bytes) => new Float64Array(new Float32Array(bytes)),
  "<i8": (bytes) => Float64Array.from({ length: bytes.byteLength / 8 }, int64Reader(new DataView(bytes))),
  "<i4": (bytes) => new Float64Array(new Int32Array(bytes)),
  "|b1": (bytes) => new Float64Array(new Uint8Array(bytes)),
};

const MAGIC = "NUMPY";
const VERSION_OFFSET = 6;
const LENGTH_OFFSET = 8;

/**
 * @param {DataView} data
 * @returns {(unused: unknown, index: number) => number}
 */
function int64Reader(data) {
  return (_, index) => data.getInt32(8 * index + 4, true) * 2 ** 32 + data.getUint32(8 * index, true);
}

/** @param {ArrayBuffer} bytes */
function readHeader(bytes) {
  const text = new TextDecoder();
  if (bytes.byteLength < LENGTH_OFFSET + 4 || text.decode(bytes.slice(1, VERSION_OFFSET)) !== MAGIC) {
    throw new Error("The answer is not a .npy file.");
  }
  const data = new DataView(bytes);
  const short = data.getUint8(VERSION_OFFSET) === 1;
  const start = LENGTH_OFFSET + (short ? 2 : 4);
  const end = start + (short ? data.getUint16(LENGTH_OFFSET, true) : data.getUint32(LENGTH_OFFSET, true));
  const fields = /'descr': *'([^']+)', *'fortran_order': *False, *'shape': *\(([^)]*)\)/.exec(
    text.decode(bytes.slice(start, end)));
  if (!fields) throw new Error("The header of the .npy file cannot be read.");
  return { type: fields[1], shape: (fields[2].match(/\d+/g) || []).map(Number), end };
}

/**
 * @param {ArrayBuffer} bytes
 * @returns {Npy}
 */
export function parseNpy(bytes) {
  const { type, shape, end } = readHeader(bytes);
  if (!(type in DECODERS)) throw new Error(`Values of the type ${type} cannot be drawn. Download the array instead.`);
  if (bytes.byteLength - end !== shape.reduce((product, length) => product * length, Number(type.slice(2)))) {
    throw new Error("The array did not arrive whole.");
  }
  return { shape, complex: type[1] === "c", values: DECODERS[type](bytes.slice(end)) };
}
