import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";

export const TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json"];

/** In order of preference. 8-bit weights are a quarter of the download, and quicker in WebAssembly. */
export const WEIGHT_FILES = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];

/** The path of the weights, if the folder holds a whole model. */
export function weightsIn(folder: string): string | undefined {
  if (!TOKENIZER_FILES.every((file) => existsSync(join(folder, file)))) return undefined;
  return WEIGHT_FILES.map((file) => join(folder, file)).find((path) => existsSync(path));
}

const SAMPLES = 64;

/** Tells weights apart by samples from all over the file; hashing all of it would slow every cold start. */
export function fingerprint(weights: string): string {
  const file = openSync(weights, "r");
  try {
    const { size } = fstatSync(file);
    const hash = process.getBuiltinModule("node:crypto").createHash("sha256").update(String(size));
    const sample = Buffer.alloc(1024);
    for (let at = 0; at < SAMPLES; at++) {
      readSync(file, sample, 0, sample.length, Math.floor((size * at) / SAMPLES));
      hash.update(sample);
    }
    return hash.digest("hex").slice(0, 16);
  } finally {
    closeSync(file);
  }
}
