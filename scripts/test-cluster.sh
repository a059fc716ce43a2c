#!/bin/bash
# A real one-node Slurm for the tests in suites/cluster. It needs root, and listens on 127.0.0.1 only.
#
#   test-cluster.sh install              install Slurm, its PBS wrappers, munge and MariaDB with apt, if they are missing
#   test-cluster.sh with COMMAND...      start a cluster, run the command against it, and stop the cluster
#   test-cluster.sh up|down FOLDER       start or stop a cluster; clients need SLURM_CONF=FOLDER/slurm.conf
#   test-cluster.sh start-controller|stop-controller FOLDER
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

fail() {
  echo "test-cluster: $*" >&2
  exit 1
}

installed() {
  for program in slurmctld slurmd slurmdbd sbatch qsub munged mariadbd ss; do
    command -v "$program" >/dev/null || return 1
  done
}

install() {
  installed && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
    slurmctld slurmd slurmdbd slurm-client slurm-wlm-torque munge mariadb-server-core iproute2
}

# Slurm has no setting for the address to listen on: it takes all of them, or whatever the host name resolves to.
# So the daemons run where the host name is "localhost", or else only if the real name means 127.0.0.1 too.
can_rename_host() {
  unshare --uts true 2>/dev/null
}

daemon_host() {
  if can_rename_host; then echo localhost; else hostname; fi
}

start_daemon() {
  [ "$(getent ahostsv4 "$(daemon_host)" | awk '{print $1}' | sort -u)" = 127.0.0.1 ] ||
    fail "Slurm would listen beyond loopback, because \"$(daemon_host)\" does not resolve to 127.0.0.1." \
      "Map it to 127.0.0.1 in /etc/hosts, or run where \"unshare --uts\" is allowed."
  if can_rename_host; then
    unshare --uts sh -c 'hostname localhost && exec "$@"' sh "$@"
  else
    "$@"
  fi
}

# Prints the daemon's pid if it still runs. A pid file can outlive its process.
pid_of() {
  local pid
  pid=$(cat "$folder/$1.pid" 2>/dev/null) || return 1
  [ "$(cat "/proc/$pid/comm" 2>/dev/null)" = "$1" ] && ! grep -q '^State:.Z' "/proc/$pid/status" 2>/dev/null &&
    echo "$pid"
}

is_stopped() {
  ! pid_of "$1" >/dev/null
}

stop_daemon() {
  local pid
  pid=$(pid_of "$1") || return 0
  kill "$pid"
  wait_until is_stopped "$1" || kill -KILL "$pid"
}

wait_until() {
  local deadline=$((SECONDS + 30))
  until "$@"; do
    [ $SECONDS -lt $deadline ] || return 1
    sleep 0.1
  done
}

node_is_up() {
  timeout 5 sinfo --noheader --format %t 2>/dev/null | grep -Eqx 'idle|mix|alloc'
}

queue_is_empty() {
  [ -z "$(timeout 5 squeue --noheader 2>/dev/null)" ]
}

free_port() {
  local port=$1
  while [ -n "$(ss -Htan "sport = :$port")" ]; do port=$((port + 1)); done
  echo "$port"
}

write_config() {
  local host port node_port database_port
  host=$(daemon_host)
  host=${host%%.*}
  port=$(free_port 16817)
  node_port=$(free_port $((port + 1)))
  database_port=$(free_port $((node_port + 1)))
  cat >"$SLURM_CONF" <<EOF
ClusterName=isomatrix
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$folder/munge.socket
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$database_port
AccountingStoragePass=$folder/munge.socket
MailProg=/bin/true
MpiDefault=none
# Containers offer no cgroups to write to.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=512
# Start jobs at once, and give up soon on a controller that is down.
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MessageTimeout=3
KillWait=5
ReturnToService=2
# The same node on any machine, whatever its hardware.
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000
PartitionName=tests Nodes=ALL Default=YES State=UP
EOF
  cat >"$folder/slurmdbd.conf" <<EOF
DbdHost=$host
DbdAddr=127.0.0.1
DbdPort=$database_port
CommunicationParameters=NoInAddrAny
AuthInfo=socket=$folder/munge.socket
SlurmUser=root
PidFile=$folder/slurmdbd.pid
LogFile=$folder/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
EOF
  chmod 600 "$folder/slurmdbd.conf"
}

database_is_up() {
  timeout 5 sacctmgr --noheader list clusters >/dev/null 2>&1
}

# --clusters finds a cluster through Slurm's database. MariaDB is reached by a socket in a private folder, with no port.
start_database() {
  local data=$folder/database
  mkdir -p "$data"
  chmod 700 "$data"
  mariadbd --no-defaults --user=root --datadir="$data" --socket="$data/socket" --pid-file="$folder/mariadbd.pid" \
    --skip-networking --skip-grant-tables --innodb-flush-method=nosync --innodb-log-file-size=8M \
    </dev/null >"$folder/mariadbd.log" 2>&1 &
  wait_until test -S "$data/socket" && MYSQL_UNIX_PORT=$data/socket start_daemon slurmdbd && wait_until database_is_up
}

up() {
  [ "$(id -u)" = 0 ] || fail "Slurm's daemons need root. Run this with sudo."
  installed || fail "Slurm is not installed. Run: bash scripts/test-cluster.sh install"
  is_stopped munged || fail "A cluster already runs in $folder. Stop it with: down $folder"
  mkdir -p "$folder/state" "$folder/spool"
  chmod 755 "$folder"
  write_config
  mungekey --create --force --keyfile "$folder/munge.key"
  munged --socket "$folder/munge.socket" --key-file "$folder/munge.key" --pid-file "$folder/munged.pid" \
    --log-file "$folder/munged.log" --seed-file "$folder/munged.seed" --origin 127.0.0.1
  start_database && start_daemon slurmctld -c -i && start_daemon slurmd -c && wait_until node_is_up && return
  tail -n 20 "$folder"/*.log >&2
  down
  fail "The node did not come up."
}

down() {
  if ! is_stopped slurmd; then
    # Jobs outlive slurmd, and only a running controller can end them.
    is_stopped slurmctld && start_daemon slurmctld
    wait_until node_is_up && scancel --partition tests && wait_until queue_is_empty ||
      echo "test-cluster: some jobs could not be cancelled." >&2
  fi
  for daemon in slurmd slurmctld slurmdbd mariadbd munged; do stop_daemon $daemon; done
}

use_folder() {
  [ -n "$1" ] || fail "Name the cluster's folder."
  folder=$(realpath -m "$1")
  [[ $folder =~ ^[[:alnum:]_./-]+$ ]] || fail "slurm.conf cannot hold the path \"$folder\". Choose one without spaces."
  export SLURM_CONF=$folder/slurm.conf
}

case ${1:-} in
install) install ;;
up | down)
  use_folder "${2:-}"
  "$1"
  ;;
stop-controller)
  use_folder "${2:-}"
  stop_daemon slurmctld
  ;;
start-controller)
  use_folder "${2:-}"
  start_daemon slurmctld
  wait_until node_is_up
  ;;
with)
  use_folder "$(mktemp -d /tmp/slurm-for-tests.XXXXXX)"
  trap 'down; rm -rf "$folder"' EXIT
  up
  TEST_CLUSTER=$folder "${@:2}"
  ;;
*) fail "Usage: install | with COMMAND... | up|down|start-controller|stop-controller FOLDER" ;;
esac
