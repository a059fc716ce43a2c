import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { codeOf, messageOf, UsageError } from '../../model/errors.js'

/** The file that a specifier stands for, seen from `root`. `folder` is for messages. */
export async function resolveEntry(specifier: string, root: string, folder: string): Promise<string> {
  try {
    return createRequire(join(root, 'index.js')).resolve(specifier)
  } catch (error) {
    const entry = codeOf(error) === 'ERR_PACKAGE_PATH_NOT_EXPORTED' ? await resolveImport(specifier, root) : null
    if (entry !== null) return entry
    throw new UsageError(
      `Cannot load ${specifier} from ${folder}: ${messageOf(error).split('\n')[0]}\n` +
        'Build the package first, or name a subpath that it exports.',
    )
  }
}

/** For packages that export only to `import`. Node 20 can resolve that from another folder only in a new process. */
async function resolveImport(specifier: string, cwd: string): Promise<string | null> {
  const script = 'console.log(import.meta.resolve(process.argv[1]))'
  const result = await execa(process.execPath, ['--input-type=module', '-e', script, specifier], { cwd, reject: false })
  return result.failed ? null : fileURLToPath(result.stdout)
}
