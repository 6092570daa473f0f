# shellcheck shell=bash
# For each server: install it, create its data, run it, probe it and name its URL.
# The caller sets $home (the server's folder), $port, $password, and $ports (eight free ones, $port first).
# shellcheck disable=SC2154

KAFKA_VERSION=4.3.1

postgres_install() {
  local debian
  for debian in /usr/lib/postgresql/{1[5-9],[2-9][0-9]}/bin; do
    [ ! -x "$debian/initdb" ] || PATH=$debian:$PATH
  done
  provide initdb postgresql
  provide openssl openssl
}

# PostgreSQL refuses to run as root.
unprivileged=()
[ "$(id -u)" != 0 ] || unprivileged=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)

postgres_create() {
  local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30)
  openssl req -x509 "${key[@]}" -subj /CN=test-authority -keyout ca.key -out ca.pem
  openssl req -x509 "${key[@]}" -subj /CN=postgres -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
  [ "$(id -u)" != 0 ] || chown -R nobody .
  local bin
  bin=$(dirname "$(realpath "$(command -v initdb)")")
  if ! ${unprivileged[@]+"${unprivileged[@]}"} test -x "$bin/initdb"; then
    # It lies under root's home, where nobody else may look, and a copy would still read its files there.
    install_package postgresql "$home/programs"
    bin=$home/programs/bin
  fi
  ln -s "$bin" bin
  # A linguistic collation, as most databases have, so that tests show that Pothik does not depend on it.
  ${unprivileged[@]+"${unprivileged[@]}"} "$bin/initdb" --pgdata=data --username=pothik --pwfile=password \
    --encoding=UTF8 --locale=C --locale-provider=icu --icu-locale=en --no-sync
  printf 'hostssl all all 127.0.0.1/32 scram-sha-256\nhostnossl all all 127.0.0.1/32 password\n' >data/pg_hba.conf
  cat >>data/postgresql.conf <<END
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 300
dynamic_shared_memory_type = mmap
ssl = on
ssl_cert_file = '$home/server.pem'
ssl_key_file = '$home/server.key'
END
}

postgres_run() { exec ${unprivileged[@]+"${unprivileged[@]}"} "$(realpath bin)/postgres" -D "$home/data"; }
postgres_is_ready() { bin/pg_isready --quiet --host=127.0.0.1 --port="$port" --username=pothik --dbname=postgres; }
postgres_url() { echo "postgres://pothik:$password@127.0.0.1:$port/postgres?sslmode=disable"; }

kafka_install() {
  local version
  version=$(java -version 2>&1 | sed -n 's/.*version "\([0-9]*\).*/\1/p') || true
  [ "${version:-0}" -ge 17 ] || use_package 'openjdk=17'
  install_once "$tools/kafka-$KAFKA_VERSION" kafka_download
}

kafka_download() {
  provide mvn maven
  mkdir "$1"
  cat >"$1/pom.xml" <<END
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>pothik</groupId><artifactId>test-kafka</artifactId><version>0</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>$KAFKA_VERSION</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
END
  MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1" mvn --batch-mode --quiet -Dstyle.color=never --file "$1/pom.xml" \
    -Dmaven.repo.local="$1/repository" -DoutputDirectory="$1/jars" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
}

kafka_java() {
  exec java -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true \
    -Djava.io.tmpdir="$home" -Dorg.slf4j.simpleLogger.defaultLogLevel=warn \
    -Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info -cp "$tools/kafka-$KAFKA_VERSION/jars/*" "$@"
}

kafka_create() {
  cat >server.properties <<END
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:${ports[1]}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:${ports[1]}
log.dirs=$home/data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
log.cleaner.dedupe.buffer.size=4194304
num.network.threads=2
num.io.threads=2
background.threads=2
END
  (kafka_java kafka.tools.StorageTool format --config server.properties --cluster-id "${password:0:21}A")
}

kafka_run() { kafka_java kafka.Kafka "$home/server.properties"; }
kafka_is_ready() { grep -q 'Kafka Server started' log; }
kafka_url() { echo "kafka://127.0.0.1:$port"; }

redis_install() { provide redis-server redis-server; }
redis_create() { :; }
redis_run() {
  exec redis-server --dir "$home" --bind 127.0.0.1 --port "$port" --requirepass "$password" --save '' --set-proc-title no
}
redis_is_ready() { grep -q 'Ready to accept connections' log; }
redis_url() { echo "redis://:$password@127.0.0.1:$port"; }

s3_install() {
  provide weed seaweedfs
  provide curl curl
}
s3_create() { mkdir data; }
s3_run() {
  AWS_ACCESS_KEY_ID=pothik AWS_SECRET_ACCESS_KEY=$password exec weed server -dir="$home/data" \
    -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=20 \
    -s3 -s3.port="$port" -s3.port.grpc="${ports[1]}" -s3.port.iceberg=0 -volume.preStopSeconds=0 \
    -master.port="${ports[2]}" -master.port.grpc="${ports[3]}" -volume.port="${ports[4]}" \
    -volume.port.grpc="${ports[5]}" -filer.port="${ports[6]}" -filer.port.grpc="${ports[7]}"
}
# It is ready once it has the bucket.
s3_is_ready() {
  s3_request --head || s3_request --request PUT
}
s3_request() {
  curl --silent --fail --max-time 5 --noproxy '*' --output /dev/null --aws-sigv4 aws:amz:us-east-1:s3 \
    --user "pothik:$password" --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@" "http://127.0.0.1:$port/pothik"
}
s3_url() { echo "s3://pothik:$password@pothik?endpoint=http://127.0.0.1:$port"; }
