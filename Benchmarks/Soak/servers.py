"""nginx, the faulty server, and the files that they serve. Benchmarks/FerrySoak/Site.swift is the client's view."""

import gzip
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from network import ADDRESS, ON_SERVER, run

_NGINX: str = """
daemon off;
user root;
pid nginx.pid;
error_log nginx.log crit;
events { worker_connections 1024; }
http {
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    access_log off;
    sendfile on;
    open_file_cache max=500;
    absolute_redirect off;
    client_max_body_size 0;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_certificate certificate.pem;
    ssl_certificate_key key.pem;
    map $http_x_id $last_digit { ~(.)$ $1; }
    server {
        listen 80;
        listen 443 ssl;
        listen 8443 ssl http2;
        add_header X-Id $http_x_id;
        add_header Cache-Control no-store;
        location /file/ { alias served/; }
        location /gzip/ { alias served/; gzip_static always; }
        location /cached/ { alias served/; add_header Cache-Control "public, max-age=2"; }
        location ~ ^/redirect/(.*) { return 302 /file/$1; }
        location /cookie/ {
            alias served/;
            add_header X-Id $http_x_id;
            add_header Cache-Control no-store;
            add_header X-Cookie $http_cookie;
            add_header Set-Cookie "c$last_digit=$http_x_id; Path=/cookie; Max-Age=5";
        }
        location /upload/ {
            proxy_pass http://unix:FOLDER/faulty.socket;
            proxy_next_upstream off;
            proxy_hide_header X-Id;
        }
    }
}
"""


def prepare(folder: Path, seed: int) -> None:
    chance = random.Random(seed)
    sizes = [0, *(chance.randint(1, 1 << chance.randint(6, 14)) for _ in range(199))]
    sizes += [chance.randint(64 << 10, 1 << 20) for _ in range(20)] + [16 << 20, (24 << 20) + 1]
    for name in ["originals", "downloads", "roots"]:
        (folder / name).mkdir()
    for number, size in enumerate(sizes):
        (folder / "originals" / str(number)).write_bytes(chance.randbytes(size).hex()[:size].encode())
    shutil.copytree(folder / "originals", folder / "served")
    for number in range(220):
        packed = gzip.compress((folder / "served" / str(number)).read_bytes(), 1)
        (folder / "served" / f"{number}.gz").write_bytes(packed)
    (folder / "posts.log").touch()
    (folder / "nginx.conf").write_text(_NGINX.replace("FOLDER", str(folder)))

    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
    certify += f" -out certificate.pem -subj /CN=soak.test -addext subjectAltName=IP:{ADDRESS},DNS:soak.test"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    # In this mount namespace, the system's roots are that one certificate.
    shutil.copy(folder / "certificate.pem", folder / "roots")
    run(f"openssl rehash {folder / 'roots'}")
    run(f"mount --bind {folder / 'roots'} /etc/ssl/certs")


class Servers:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.nginx = self._start_nginx()
        self.faulty = self._start_faulty()

    def _start_nginx(self) -> subprocess.Popen[bytes]:
        (self.folder / "nginx.pid").unlink(missing_ok=True)
        command = [*ON_SERVER, "nginx", "-e", "nginx.log", "-p", str(self.folder), "-c", "nginx.conf"]
        process = subprocess.Popen(command, start_new_session=True)
        while not (self.folder / "nginx.pid").exists():
            if process.poll() is not None:
                raise RuntimeError(f"nginx did not start: {(self.folder / 'nginx.log').read_text()}")
            time.sleep(0.01)
        return process

    def _start_faulty(self) -> subprocess.Popen[bytes]:
        script = Path(__file__).resolve().with_name("faulty.mjs")
        process = subprocess.Popen([*ON_SERVER, "node", script], cwd=self.folder, stdout=subprocess.PIPE)
        if not process.stdout or not process.stdout.readline():
            raise RuntimeError("the faulty server did not start")
        return process

    def reload_nginx(self) -> None:
        self.nginx.send_signal(signal.SIGHUP)
        time.sleep(0.5)

    def kill_nginx(self) -> None:
        os.killpg(self.nginx.pid, signal.SIGKILL)
        self.nginx.wait()
        time.sleep(0.1)
        self.nginx = self._start_nginx()

    def kill_faulty(self) -> None:
        self.faulty.kill()
        self.faulty.wait()
        self.faulty = self._start_faulty()
