// Runs /work/run.sh in a guest, which has no network. What the script leaves in /work/out is there afterwards.
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { installFor } from './debian.mjs'

const AS_ROOT = process.getuid?.() === 0 ? [] : ['--map-root-user']
const MARK = '--- out ---'

const ENTER = `
mount --bind "$2" "$1/work"
mount -t proc proc "$1/proc"
mount -t tmpfs tmpfs "$1/tmp"
mount -t tmpfs tmpfs "$1/dev"
for device in null zero urandom; do touch "$1/dev/$device"; mount --bind "/dev/$device" "$1/dev/$device"; done
exec env -i "$(command -v chroot)" "$1" /bin/busybox sh /work/run.sh`

const INIT = `#!/bin/busybox sh
/bin/busybox mount -t proc proc /proc
/bin/busybox mount -t devtmpfs dev /dev
/bin/busybox sh /work/run.sh
echo '${MARK}'; tar -cz -C /work out | base64; echo '${MARK}'
poweroff -f
`

/**
 * On this machine's kernel, in namespaces of its own.
 * @param {string} root
 * @param {string} work
 */
export async function enter(root, work) {
  const namespaces = [...AS_ROOT, '--net', '--mount', '--pid', '--fork', '--kill-child']
  await execa('unshare', [...namespaces, 'sh', '-ec', ENTER, 'sh', root, work], { stdin: 'ignore', stderr: 'inherit' })
}

/**
 * On an arm64 kernel of its own, under qemu. The emulator of single programs, qemu-user, has no ptrace.
 * @param {string} root
 * @param {string} work A folder named `work`, alone in its parent.
 */
export async function boot(root, work) {
  installFor('qemu-system-aarch64', 'qemu-system-arm')
  installFor('cpio', 'cpio')
  const parent = join(work, '..')
  writeFileSync(join(parent, 'init'), INIT, { mode: 0o755 })
  // The kernel unpacks one archive after the other.
  const archive = '(cd "$0" && find . | cpio -o -H newc) >initrd; find init work | cpio -o -H newc >>initrd'
  await execa('sh', ['-ec', archive, root], { cwd: parent })
  const kernel = readdirSync(join(root, '../boot')).find((name) => name.startsWith('vmlinuz')) ?? 'vmlinuz'
  const machine = [
    ...['-machine', 'virt', '-cpu', 'cortex-a72', '-smp', '2', '-m', '3072', '-nic', 'none'],
    ...['-display', 'none', '-monitor', 'none', '-serial', 'stdio', '-no-reboot'],
    // The guest's clock counts its instructions, so its timeouts do not depend on how busy this machine is.
    ...['-icount', 'shift=1,sleep=off'],
    ...['-kernel', join(root, '../boot', kernel), '-initrd', join(parent, 'initrd')],
    ...['-append', 'console=ttyAMA0 quiet panic=-1'],
  ]
  const { stdout } = await execa('unshare', [...AS_ROOT, '--net', 'qemu-system-aarch64', ...machine], {
    stdin: 'ignore',
    stdout: ['pipe', { file: join(parent, 'console.log') }],
  })
  const [, out] = stdout.split(MARK)
  if (out === undefined) throw new Error(`The guest ended early. Its console:\n${stdout}`)
  await execa('tar', ['-xz', '-C', work], { input: Buffer.from(out, 'base64') })
}
