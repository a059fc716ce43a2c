// The sanitizers as instruments. Their reports go to files, so a workload's output cannot forge or hide one.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, isAbsolute, join } from 'node:path'
import { execa } from 'execa'
import { inspectBinary } from '../../host/elf.js'
import { HarnessError } from '../../model/errors.js'
import type { InstrumentEvidence } from '../../verdict/evidence.js'
import { withAdditions } from './additions.js'
import type { Instrument, LaunchSetup } from './instrument.js'
import { parseReports } from './sanitizer-reports.js'

interface CompiledSanitizer {
  /** As in `-fsanitize=thread`. */
  name: string
  /** As in `libtsan.so`. */
  runtime: string
  /** The environment variable that holds its options. */
  variable: string
  options: string
}

const MAX_REPORTS = 5
/** ThreadSanitizer's own format. AddressSanitizer's leaves out the library of a frame that has a source line. */
const FRAME_FORMAT = 'stack_trace_format="    #%n %f %S %M"'

// Node is not instrumented and does not free everything, and V8 needs its own segfaults.
// On Linux, `ignore_noninstrumented_modules` also hides the addon's own calls of memcpy and the like. It stays on because
// without it GCC's runtime reports races inside Node, and its reports about the addon can lose their names and lines.
export const threadSanitizer = asInstrument({
  name: 'thread',
  runtime: 'tsan',
  variable: 'TSAN_OPTIONS',
  options: 'ignore_noninstrumented_modules=1:report_thread_leaks=0:exitcode=0:handle_segv=0',
})

export const addressSanitizer = asInstrument({
  name: 'address',
  runtime: 'asan',
  variable: 'ASAN_OPTIONS',
  options: 'detect_leaks=0:handle_segv=0',
})

function asInstrument(sanitizer: CompiledSanitizer): Instrument {
  const { name, runtime, variable, options } = sanitizer
  let library: Promise<string> | undefined
  return {
    async attach(setup, folder): Promise<LaunchSetup> {
      library ??= findRuntime(sanitizer)
      const log = folder && `${FRAME_FORMAT}:log_path="${join(folder, runtime)}"`
      // The last option wins, so the user's own can change all but the place and the form of reports.
      return withAdditions({ ...setup, fixedAddresses: true }, [
        { variable: 'LD_PRELOAD', value: await library, separator: ':' },
        { variable, value: options, separator: ':' },
        ...(log ? [{ variable, value: log, separator: ':', isLast: true }] : []),
      ])
    },

    async collect(folder, binaries): Promise<InstrumentEvidence> {
      // Each process writes a log of its own, such as `tsan.1234`.
      const reports = readdirSync(folder)
        .filter((file) => file.startsWith(`${runtime}.`))
        .flatMap((file) => parseReports(readFileSync(join(folder, file), 'utf8'), Number(file.split('.').at(-1))))
        .slice(0, MAX_REPORTS)
      const facts = await Promise.all(binaries.map((file) => inspectBinary(file)))
      const isInstrumented = facts.some((binary) => binary?.imported.includes(`__${runtime}_init`) ?? true)
      const names = binaries.map((file) => basename(file)).join(', ')
      const notice = `No loaded binary${names && ` (${names})`} was built with -fsanitize=${name}, so the sanitizer saw next to nothing.`
      return { reports, notices: isInstrumented ? [] : [notice] }
    },
  }
}

async function findRuntime({ name, runtime }: CompiledSanitizer): Promise<string> {
  const file = `lib${runtime}.so`
  const { stdout } = await execa(process.env.CC ?? 'cc', [`-print-file-name=${file}`], { reject: false })
  if (stdout && isAbsolute(stdout) && existsSync(stdout)) return stdout
  throw new HarnessError(
    `--sanitizer ${name} needs ${file}, which the C compiler does not have. Install gcc, or set CC to the compiler that built the addon.`,
  )
}
