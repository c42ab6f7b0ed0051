// Where hosts are: maps of their mean density, and snapshots of the first replica.
//
// Both are gathered as whole numbers that start at 0, so that devices and processes can simply add
// theirs up: first the snapshots, and then the maps' counts, [point][output][map][z][y][x].
#ifndef EPISIM_HOSTS_SPATIAL_H
#define EPISIM_HOSTS_SPATIAL_H

#include "ensemble/store/variable.h"
#include "hosts/hosts.h"

// Reads `maps` and `snapshots`.
bool spatial_read(const SettingReader *reader, Hosts *hosts);

// The counts in all the maps of one output, and where they lie among the sums.
size_t spatial_map_count(const Hosts *hosts);
size_t spatial_map_offset(const Hosts *hosts, size_t point, size_t output);

// What the maps and snapshots take in the result.
double spatial_bytes(const Hosts *hosts);

// If the output has a snapshot, takes it from one of the replicas in the cloud.
void spatial_snapshot(const Hosts *hosts, const Cloud *cloud, size_t replica, size_t output,
                      uint64_t *sums);

// `time` is the number of that dimension.
bool spatial_write(const Shard *shard, const Frame *frame, int time, Error *error);

#endif
