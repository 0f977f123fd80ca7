// What every shim shares. It passes events to the hook client, and decides nothing.
// It imports nothing but Node's own modules, so that it loads, and refuses, even when Handrail is gone.
import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'

const COMMAND_DESCRIPTION = 'See what the guard is doing, approve a change or take a turn back'
// Moving a tree to the trash on another disk, or taking back a turn, may rightly take long.
const LONG_SECONDS = 3600

// One agent's side of a conversation. Its events are sent in order, so that a call is finished before the next is judged.
class Conversation {
  #caller
  #person
  #env
  #queue = Promise.resolve()
  #running = new Set()
  #waiting = [] // messages that came while a call was running
  #notes = []
  #guidance

  // `person` has `tell(text)`, and `ask(question)` if the host can put one.
  constructor({ session, subagent = '', cwd, person, env }) {
    this.#caller = { session_id: session, agent_id: subagent, cwd, pid: process.pid }
    this.#person = person
    this.#env = env
  }

  // For the model's system prompt.
  async guidance() {
    return (this.#guidance ??= forTheModel(await this.#report('start')))
  }

  // A person's message. Resolves to true if it was a command, and has been answered.
  async prompt(prompt) {
    // A new turn would close the calls that are running.
    if (this.#running.size > 0) return void this.#waiting.push(prompt)
    const answer = await this.#report('prompt', { prompt })
    if (forTheModel(answer)) this.#notes.push(forTheModel(answer))
    if (answer.reply) await this.#person.tell(answer.reply)
    return Boolean(answer.reply)
  }

  // What the model has yet to be told, such as that the person took a turn back.
  takeNotes() {
    return this.#notes.splice(0).join('\n')
  }

  // Resolves to the reason if the call must not run.
  async before(call, tool, input) {
    const own = SETUP.tools.some(({ name }) => name === tool)
    const event = { call, tool, input, own, shell: this.#env?.SHELL ?? process.env.SHELL }
    try {
      const { refusal } = await this.#withConsent(() => this.#send('before', event))
      if (refusal === undefined) this.#running.add(call)
      return refusal
    } catch (error) {
      return `[handrail] The guard did not answer, so this call is refused. Tell the user: ${trouble(error)}`
    }
  }

  // The host is putting a question of its own to the person.
  prompted() {
    return this.#report('prompted')
  }

  async after(call, ok) {
    if (!this.#running.delete(call)) return
    await this.#report('after', { call, ok })
    await this.#passOnWaiting()
  }

  async end() {
    this.#running.clear()
    await this.#report('end')
    await this.#passOnWaiting()
  }

  // Resolves to the text for the model, or rejects with it.
  async runTool(tool, input) {
    const { text, error } = await this.#withConsent(() => this.#request({ method: 'tool', tool, input }))
    if (error) throw new Error(error)
    return text
  }

  async command(line) {
    const answer = await this.#request({ method: 'command', line }).catch((error) => ({ error: trouble(error) }))
    return answer.error ? `handrail: ${answer.error}` : answer.text
  }

  // If the answer has a question and the person agrees, the attempt is made again, with their grant.
  async #withConsent(attempt) {
    const answer = await attempt()
    if (!answer.request || !this.#person.ask) return answer
    const agreed = await this.#person.ask(answer.question)
    const { error } = await this.#request({ method: agreed ? 'grant' : 'dismiss', request: answer.request })
    if (agreed && !error) return attempt()
    const refusal = `[handrail] ${error ?? `The user was asked, and said no. ${answer.question}`}`
    return { refusal, error: refusal }
  }

  async #passOnWaiting() {
    for (const prompt of this.#waiting.splice(0)) await this.prompt(prompt)
  }

  // A failure here must not stop the host. The next call is refused with the same cause.
  async #report(name, fields) {
    const answer = await this.#send(name, fields).catch((error) => {
      return name === 'prompt' ? { systemMessage: `Handrail is not working, so every call is refused: ${trouble(error)}` } : {}
    })
    if (answer.systemMessage) await this.#person.tell(answer.systemMessage)
    return answer
  }

  #send(name, fields) {
    const event = { hook_event_name: name, ...this.#caller, ...fields }
    const argv = name === 'before' ? SETUP.before : SETUP.other
    const answer = this.#queue.then(() => run(argv, event, SETUP.seconds, this.#env))
    this.#queue = answer.catch(() => {})
    return answer
  }

  #request(fields) {
    const request = { host: SETUP.host, state: SETUP.state, ...this.#caller, ...fields }
    return run(SETUP.requests, request, LONG_SECONDS, this.#env)
  }
}

function forTheModel(answer) {
  return answer.hookSpecificOutput?.additionalContext
}

function trouble(error) {
  const { host, title, file } = SETUP
  return (
    `${error.message}. If Handrail is still installed, run \`handrail install ${host}\` and \`handrail doctor\`. ` +
    `If it was removed, delete ${file}. Then restart ${title}.`
  )
}

// Gives a program JSON, and resolves to the JSON that it prints.
function run([program, ...args], input, seconds, env) {
  return new Promise((resolve, reject) => {
    // The host writes U+FFFD for half a surrogate pair, so that is the name and the text to judge.
    const text = JSON.stringify(input, (_key, value) => (typeof value === 'string' ? value.toWellFormed() : value))
    const cwd = [input.cwd, homedir()].find((folder) => existsSync(folder)) // the agent may have deleted its own
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, windowsHide: true })
    const timer = setTimeout(() => {
      child.kill('SIGKILL')
      reject(new Error(`it gave no answer within ${seconds} seconds`))
    }, seconds * 1000)
    let printed = ''
    let complaint = ''
    child.on('error', (error) => {
      clearTimeout(timer)
      reject(new Error(`its Python, ${program}, could not be started (${error.code})`))
    })
    child.on('close', (code, signal) => {
      clearTimeout(timer)
      const cause = complaint.trim().split('\n').pop().replace(/^\[handrail\] |\. Ask the user.*/g, '')
      if (code !== 0) return reject(new Error(cause || `its process ended (${signal ?? `status ${code}`})`))
      try {
        resolve(JSON.parse(printed || '{}'))
      } catch {
        reject(new Error('its answer was cut short'))
      }
    })
    child.stdout.setEncoding('utf8').on('data', (piece) => (printed += piece))
    child.stderr.setEncoding('utf8').on('data', (piece) => (complaint += piece))
    child.stdin.on('error', () => {}) // 'close' follows, and knows more
    child.stdin.end(text)
  })
}
