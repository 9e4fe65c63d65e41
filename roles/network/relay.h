/* Moving bytes between two sockets without copying them through this process. */
#ifndef ROLES_NETWORK_RELAY_H
#define ROLES_NETWORK_RELAY_H

/* Both ways, until each side has finished or one fails. */
void relay_tunnel(int client, int server);

/*
 * From the server until it closes. What the client sends is dropped: it would
 * be another request, which nobody has judged.
 */
void relay_response(int client, int server);

#endif
