// Checks .github/workflows with actionlint.
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { condaProgram } from './lib/conda.mjs'

const cwd = fileURLToPath(new URL('..', import.meta.url))
const { exitCode } = await execa(await condaProgram('actionlint', 'actionlint'), {
  cwd,
  stdio: 'inherit',
  reject: false,
})
process.exitCode = exitCode ?? 1
