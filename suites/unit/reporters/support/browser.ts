import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { onTestFinished } from 'vitest'
import { project } from '../../../support/cli.js'
import { needProgram } from '../../../support/programs.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? needProgram(...NAMES)
  return chromium.launch({ executablePath, args: QUIET })
}

/** Opens a page from a file, offline. `trouble` collects its errors and whatever else it tried to load. */
export async function openPage(browser, html, options = {}) {
  const file = join(project(), 'report.html')
  writeFileSync(file, html)
  const url = pathToFileURL(file).href
  const page = await browser.newPage({ offline: true, ...options })
  onTestFinished(() => page.close())
  const trouble = []
  page.on('pageerror', (error) => trouble.push(error.message))
  page.on('console', (message) => trouble.push(message.text()))
  page.on('request', (request) => request.url().startsWith(url) || trouble.push(request.url()))
  await page.goto(url)
  return { page, trouble }
}
