import { wardenFile, whyNoWarden } from '../binaries.js'
import { readProc } from './proc.js'
import { createWardenHost } from './warden.js'

/** Why a cell cannot be traced here, or null if it can. It is tried on a program that exits at once. */
export async function whyNoTracing(): Promise<string | null> {
  const warden = wardenFile()
  if (warden === null) return whyNoWarden()
  if (process.env.ISOMATRIX_TRACE === 'off') return 'ISOMATRIX_TRACE is set to off.'
  const host = createWardenHost(warden)
  let traced = false
  try {
    const launch = { argv: [warden], env: {}, folder: null, coreDumps: false, fixedAddresses: false }
    await host.start(launch, (event) => {
      if (event.event === 'started') traced = event.traced
    }).done
  } finally {
    await host.close()
  }
  if (traced) return null
  const yama = Number(readProc('sys/kernel/yama/ptrace_scope'))
  return yama >= 2
    ? `The kernel refuses it: kernel.yama.ptrace_scope is ${yama}, and must be 0 or 1.`
    : 'The system refuses it. A seccomp profile, qemu-user or a debugger that already traces isomatrix can do that.'
}
