// Adds to dist/ what only the package's users need: type declarations and JSON Schemas.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { SCHEMAS, schemaOf } from './schemas.mjs'

const root = fileURLToPath(new URL('..', import.meta.url))

rmSync(join(root, 'dist/types'), { recursive: true, force: true })
await execa('tsc', ['--project', 'tsconfig.types.json'], { cwd: root, preferLocal: true, stdout: 2, stderr: 2 })

mkdirSync(join(root, 'dist/schemas'), { recursive: true })
for (const name of Object.keys(SCHEMAS)) {
  writeFileSync(join(root, `dist/schemas/${name}.json`), `${JSON.stringify(schemaOf(name), null, 2)}\n`)
}
