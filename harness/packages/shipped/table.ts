/**
 * The packages that have a workload in `workloads/`, each with the versions that it fits. A range starts at a
 * published version. It ends with the newest major version that was tried, since the next may change the calls.
 */
export const SHIPPED_VERSIONS: Record<string, string> = {
  '@napi-rs/canvas': '>=0.1.53 <2',
  '@node-rs/argon2': '>=1.8.3 <3',
  '@node-rs/bcrypt': '>=1.10.4 <2',
  '@node-rs/crc32': '>=1.10.3 <2',
  '@node-rs/xxhash': '>=1.3.0 <2',
  '@parcel/watcher': '>=2.4.0 <3',
  '@resvg/resvg-js': '>=2.4.1 <3',
  '@swc/core': '>=1.3.100 <2',
  '@tailwindcss/oxide': '>=4.0.0 <5',
  argon2: '>=0.40.3 <0.45',
  bcrypt: '>=6.0.0 <7',
  'better-sqlite3': '>=12.0.0 <14',
  bufferutil: '>=4.0.7 <5',
  'cbor-x': '>=1.5.4 <2',
  'classic-level': '>=1.3.0 <4',
  keccak: '>=3.0.2 <4',
  koffi: '>=2.9.0 <4',
  leveldown: '>=6.0.1 <7',
  libsql: '>=0.4.7 <0.6',
  lightningcss: '>=1.22.0 <2',
  lmdb: '>=2.8.5 <4',
  'lz4-napi': '>=2.8.0 <3',
  msgpackr: '>=1.9.9 <3',
  'oxc-parser': '>=0.60.0 <0.164',
  'oxc-resolver': '>=5.0.0 <12',
  rolldown: '>=1.0.0 <2',
  rollup: '>=4.9.6 <5',
  secp256k1: '>=4.0.3 <6',
  sharp: '>=0.33.0 <0.36',
  snappy: '>=7.2.2 <8',
  'sodium-native': '>=4.1.1 <6',
  'tree-sitter': '>=0.21.1 <0.22',
  'unrs-resolver': '>=1.7.2 <2',
  'utf-8-validate': '>=5.0.10 <7',
}

/** The name of a package's file in `workloads/`, such as `swc-core.cjs` for `@swc/core`. */
export const workloadFileOf = (name: string): string => `${name.replace('@', '').replace('/', '-')}.cjs`
