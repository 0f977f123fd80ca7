// The Python process that makes every decision. A line is an id, a space and JSON, and replies come in any order.
import { spawn } from 'node:child_process'
import { homedir } from 'node:os'
import { createInterface } from 'node:readline'
import { launch } from './python.js'

const PROTOCOL = 1
const SECONDS = Number(process.env.DSH_HANDRAIL_TIMEOUT) || 55
const CLOSING_SECONDS = 10
const STUCK = 'its process got stuck. A very slow regular expression or pattern does that, so try a simpler one'
// These may have changed files by the time that their process is stopped.
const ONLY_ONCE = ['run_tool', 'command']
const FIX = 'If this goes on, run `handrail doctor` in a terminal.'

// Moving a tree to the trash on another disk, or taking back a turn, may rightly take long.
export const LONG_SECONDS = 3600

export class Sidecar {
  #ctx
  #surroundings
  #process
  #closed = false
  #queues = new Map()

  constructor(ctx, surroundings) {
    this.#ctx = ctx
    this.#surroundings = surroundings
  }

  // One agent's requests are answered in order, so that a call is finished before the next is judged.
  // Other agents do not wait for them. Rejects with the cause and the fix.
  request(method, params, seconds = SECONDS) {
    const key = params.caller?.session
    const reply = (this.#queues.get(key) ?? Promise.resolve()).then(() => this.#send(method, params, seconds))
    const tail = reply.catch(() => {}).then(() => this.#queues.get(key) === tail && this.#queues.delete(key))
    this.#queues.set(key, tail)
    return reply
  }

  // For bookkeeping, where a failure must not stop DSH. The next change is refused with the same cause.
  tell(method, params) {
    return this.request(method, params).catch((error) => void this.#ctx.logger.warn(error.message))
  }

  async close() {
    const deadline = setTimeout(() => {
      this.#closed = true
      this.#process?.stop('DSH is closing')
    }, CLOSING_SECONDS * 1000)
    await Promise.all(this.#queues.values())
    this.#closed = true
    await this.#process?.finish()
    clearTimeout(deadline)
  }

  async #send(method, params, seconds) {
    if (this.#closed) throw new Error('the plugin has been unloaded.')
    if (!this.#process?.alive) this.#process = new Process(launch(this.#ctx))
    const request = { protocol: PROTOCOL, method, dsh: this.#surroundings(), ...params }
    try {
      return await this.#process.exchange(request, seconds)
    } catch (error) {
      if (!error.maybeBystander || ONLY_ONCE.includes(method) || this.#closed) throw error
    }
    // In a process of its own, only the request that is to blame gets stuck again.
    const alone = new Process(launch(this.#ctx))
    return alone.exchange({ ...request, again: true }, seconds).finally(() => alone.finish())
  }
}

class Process {
  alive = true
  #child
  #ended
  #ids = 0
  #waiting = new Map()
  #lastWords = ''
  #stuck = false

  constructor({ python, args, env }) {
    // Not in the workspace: Windows cannot remove a folder that a process is in.
    const child = (this.#child = spawn(python, args, { env, cwd: homedir(), windowsHide: true }))
    this.#ended = new Promise((resolve) => child.on('close', resolve))
    child.on('error', (error) => this.stop(`its Python could not be started (${error.message})`))
    child.on('exit', () => (this.alive = false))
    child.on('close', (code, signal) => {
      if (this.#stuck) this.stop(STUCK, () => true)
      else this.stop(`its process ended (${signal ?? (this.#lastWords || `status ${code}`)})`)
    })
    child.stdin.on('error', () => {}) // 'close' follows, and knows more
    createInterface({ input: child.stderr }).on('line', (line) => {
      this.#stuck ||= line.startsWith('Timeout (') // from serve/watchdog.py
      this.#lastWords = line.trim() || this.#lastWords
    })
    createInterface({ input: child.stdout }).on('line', (line) => this.#receive(line))
  }

  exchange(request, seconds) {
    // Node writes U+FFFD for half a surrogate pair, so that is the name and the text to judge.
    const text = JSON.stringify(request, (_key, value) => (typeof value === 'string' ? value.toWellFormed() : value))
    const id = String(++this.#ids)
    const giveUp = () => this.stop(`its process gave no answer within ${seconds} seconds`, (other) => other !== id)
    const timer = setTimeout(giveUp, seconds * 1000)
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject })
      this.#child.stdin.write(`${id} ${text}\n`)
    }).finally(() => {
      clearTimeout(timer)
      this.#waiting.delete(id)
    })
  }

  finish() {
    this.#child.stdin.end()
    return this.#ended
  }

  stop(cause, maybeBystander = () => false) {
    this.alive = false
    this.#child.kill('SIGKILL')
    for (const [id, { reject }] of this.#waiting) {
      const error = new Error(`${cause}. It is started again for the next call. ${FIX}`)
      reject(Object.assign(error, { maybeBystander: maybeBystander(id) }))
    }
  }

  #receive(line) {
    const space = line.indexOf(' ')
    const waiting = this.#waiting.get(line.slice(0, space))
    if (!waiting) return // something that Python printed while it started
    try {
      const { result, error, outdated } = JSON.parse(line.slice(space))
      if (outdated) {
        this.alive = false
        this.finish()
      }
      if (error === undefined) waiting.resolve(result)
      else waiting.reject(new Error(error))
    } catch {
      this.stop('its process was cut off in the middle of an answer')
    }
  }
}
