// Runs cells under a sanitizer's runtime, and reads its reports. They go to files, so output cannot forge or hide one.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, isAbsolute, join } from 'node:path'
import { execa } from 'execa'
import { inspectBinary } from '../../host/elf.js'
import type { Cell } from '../../model/cell.js'
import { HarnessError } from '../../model/errors.js'
import type { Fault, Stack } from '../../model/trial.js'
import type { Observations } from '../../verdict/observations.js'
import { parseReports } from './sanitizer-reports.js'

type Sanitizer = NonNullable<Cell['sanitizer']>

const LOG = 'sanitizer'
const MAX_REPORTS = 5
// Node is not instrumented and does not free everything, and V8 needs its own segfaults.
// On Linux, `ignore_noninstrumented_modules` also hides the addon's own calls of memcpy and the like. It stays on because
// without it GCC's runtime reports races inside Node, and its reports about the addon can lose their names and lines.
const RUNTIMES = {
  thread: {
    name: 'tsan',
    variable: 'TSAN_OPTIONS',
    options: 'ignore_noninstrumented_modules=1:report_thread_leaks=0:exitcode=0:handle_segv=0',
  },
  address: { name: 'asan', variable: 'ASAN_OPTIONS', options: 'detect_leaks=0:handle_segv=0' },
}
const libraries = new Map<Sanitizer, Promise<string>>()

/** Reports go to files in `folder`, or without one to stderr. */
export async function sanitizerEnv(
  sanitizer: Sanitizer,
  folder: string | null,
  env: Record<string, string>,
): Promise<Record<string, string>> {
  const { variable, options } = RUNTIMES[sanitizer]
  const library = libraries.get(sanitizer) ?? findRuntime(sanitizer)
  libraries.set(sanitizer, library)
  return {
    LD_PRELOAD: [await library, env.LD_PRELOAD].filter(Boolean).join(':'),
    [variable]: [options, env[variable], folder && `log_path="${join(folder, LOG)}"`].filter(Boolean).join(':'),
  }
}

async function findRuntime(sanitizer: Sanitizer): Promise<string> {
  const file = `lib${RUNTIMES[sanitizer].name}.so`
  const { stdout } = await execa(process.env.CC ?? 'cc', [`-print-file-name=${file}`], { reject: false })
  if (stdout && isAbsolute(stdout) && existsSync(stdout)) return stdout
  throw new HarnessError(
    `--sanitizer ${sanitizer} needs ${file}, which the C compiler does not have. Install gcc, or set CC to the compiler that built the addon.`,
  )
}

export async function readSanitizer(
  sanitizer: Sanitizer,
  folder: string,
  seen: Observations,
): Promise<{ faults: Fault[]; stacks: Stack[]; notices: string[] }> {
  const logs = readdirSync(folder).filter((name) => name.startsWith(`${LOG}.`))
  const reports = logs
    .flatMap((name) => parseReports(readFileSync(join(folder, name), 'utf8'), Number(name.split('.').at(-1))))
    .slice(0, MAX_REPORTS)
  const loaded = new Set([...seen.participants.values()].flatMap((one) => one.binaries.map(({ file }) => file)))
  const facts = await Promise.all([...loaded].map((file) => inspectBinary(file)))
  const isInstrumented = facts.some((binary) => binary?.imported.includes(`__${RUNTIMES[sanitizer].name}_init`) ?? true)
  const names = [...loaded].map((file) => basename(file)).join(', ')
  return {
    faults: reports.map(({ fault }) => fault),
    stacks: reports.flatMap(({ stacks }) => stacks),
    notices: isInstrumented
      ? []
      : [
          `No loaded binary${names && ` (${names})`} was built with -fsanitize=${sanitizer}, so the sanitizer saw next to nothing.`,
        ],
  }
}
