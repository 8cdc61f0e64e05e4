import { SpinifexError } from '../../base/errors.ts';

export function damaged(problem: string): SpinifexError {
  return new SpinifexError('corrupt', `OutbackCDX's data is damaged: ${problem}`);
}

/** Reads through some bytes, and never past their end. */
export class Cursor {
  bytes: Buffer;
  at: number;
  end: number;

  constructor(bytes: Buffer, at = 0, end = bytes.length) {
    this.bytes = bytes;
    this.at = at;
    this.end = end;
  }

  /** Moves past `count` bytes, and gives the position of the first of them. */
  skip(count: number): number {
    if (!(count >= 0 && this.at + count <= this.end)) throw damaged('a record is cut short');
    this.at += count;
    return this.at - count;
  }

  byte(): number {
    return this.bytes[this.skip(1)];
  }

  /** Reads a 64-bit number in base 128, low digits first. Only a negative one takes all ten bytes. */
  varint(): number {
    const start = this.at;
    let value = 0;
    for (let scale = 1, byte = 0x80; byte > 0x7f; scale *= 128) {
      byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (this.at - start > 10) throw damaged('a number is too long');
    }
    if (this.at - start < 10) return value;
    // Records often hold -1 for a missing size, so that is recognised without the cost of a BigInt.
    if (this.bytes.readInt32BE(start) === -1 && this.bytes.readInt32BE(start + 4) === -1) return -1;
    const bits = this.bytes
      .subarray(start, this.at)
      .reduceRight((high, byte) => (high << 7n) | BigInt(byte & 0x7f), 0n);
    return Number(BigInt.asIntN(64, bits));
  }

  /** Reads a length, and then that many bytes. */
  sized(): Buffer {
    const start = this.skip(this.varint());
    return this.bytes.subarray(start, this.at);
  }
}
