// Which runtime a cell is on. Bun and Deno both have `process.versions.node` too.
export const ON_BUN: boolean = 'bun' in process.versions
export const ON_DENO: boolean = 'deno' in process.versions
export const ON_NODE: boolean = !ON_BUN && !ON_DENO
