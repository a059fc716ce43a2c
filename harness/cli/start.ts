#!/usr/bin/env node
// Starts `main.ts` from its bundle. Node loads that sooner by `require` than by `import`.
process.getBuiltinModule('node:module').createRequire(import.meta.url)('./cli/main.cjs')
