// Preloaded into a process, this logs each address that it tries, and refuses all but loopback.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int connect(int socket, const struct sockaddr *address, socklen_t size) {
    char host[NI_MAXHOST];
    int family = address->sa_family;
    if ((family == AF_INET || family == AF_INET6)
        && !getnameinfo(address, size, host, sizeof host, NULL, 0, NI_NUMERICHOST)) {
        FILE *log = fopen(LOG, "a");
        fprintf(log, "%s\n", host);
        fclose(log);
        if (strcmp(host, "127.0.0.1") && strcmp(host, "::ffff:127.0.0.1") && strcmp(host, "::1")) {
            errno = ENETUNREACH;
            return -1;
        }
    }
    int (*real)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "connect");
    return real(socket, address, size);
}
