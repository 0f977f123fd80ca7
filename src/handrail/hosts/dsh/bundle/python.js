// Finding the Python that Handrail is installed in.
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const HERE = dirname(fileURLToPath(import.meta.url))
const WINDOWS = process.platform === 'win32'
const PYTHON = WINDOWS ? 'python.exe' : 'python3'
// -I leaves out the user's own site-packages, where Handrail may be.
const START = 'import sys; sys.argv[1] in sys.path or sys.path.insert(0, sys.argv[1]); from handrail.hosts.dsh.sidecar import main; main()'

// `handrail install dsh` writes launch.json into its copy of the bundle. Without one, this is the package's own folder.
export function launch(ctx) {
  const recorded = join(HERE, 'launch.json')
  const found = existsSync(recorded) ? JSON.parse(readFileSync(recorded, 'utf8')) : discover()
  const env = trustedEnvironment(ctx)
  if (found.state) env.HANDRAIL_STATE ||= found.state
  return { python: env.DSH_HANDRAIL_PYTHON || found.python, args: ['-I', '-c', START, found.packages], env }
}

// DSH loads the workspace's .env, which the agent can write. It must not move Handrail's state.
function trustedEnvironment(ctx) {
  const sources = ctx.get('launchEnvironment')
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => sources?.get(name)?.source !== 'project-env'))
}

function discover() {
  const packages = resolve(HERE, '../../../..')
  const above = dirname(packages)
  const scripts = WINDOWS ? 'Scripts' : 'bin'
  const owners = WINDOWS
    ? [join(above, '..', scripts, PYTHON), join(above, '..', PYTHON)] // PREFIX\Lib\site-packages
    : [join(above, '../..', scripts, basename(above))] // PREFIX/lib/python3.N/site-packages
  const checkout = join(above, '.venv', scripts, PYTHON)
  const besideCommand = onPath(WINDOWS ? 'handrail.exe' : 'handrail').map((file) => join(dirname(realpathSync(file)), PYTHON))
  const candidates = [...(basename(packages) === 'site-packages' ? owners : [checkout]), ...besideCommand, ...onPath(PYTHON)]
  return { python: candidates.find((file) => existsSync(file)) ?? PYTHON, packages }
}

function onPath(name) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder))
  return folders.map((folder) => join(folder, name)).filter((file) => existsSync(file))
}
