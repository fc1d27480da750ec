#include "store/db/schema.h"

#define KIND_OF(member)                \
    _Generic(member,                   \
        int64_t: STORE_COLUMN_INT64,   \
        uint64_t: STORE_COLUMN_INT64,  \
        uint32_t: STORE_COLUMN_UINT32, \
        bool: STORE_COLUMN_BOOL,       \
        double: STORE_COLUMN_DOUBLE,   \
        char *: STORE_COLUMN_TEXT,     \
        store_bytes: STORE_COLUMN_BYTES)

/* clang-format off */
#define NAMED(name, row, member) {name, KIND_OF(((row *)0)->member), offsetof(row, member)}
#define COLUMN(table, member) NAMED(#member, store_##table##_row, member)
#define INFO(member) NAMED(#member, store_header_row, info.member)
#define TABLE(name, columns) {name, columns, CKPT__COUNT(columns)}

static const store_column header[] = {
    COLUMN(header, identity), INFO(seq), INFO(run), COLUMN(header, run_start),
    COLUMN(header, origin), COLUMN(header, once), COLUMN(header, marks), INFO(step), INFO(ranks),
    INFO(bytes), INFO(stored_bytes), INFO(nans), INFO(session), INFO(step_calls), INFO(save_calls),
    INFO(final), INFO(stop), INFO(time), INFO(stall), INFO(duration), INFO(reason), INFO(label),
    INFO(host), INFO(folder), COLUMN(header, command_line), COLUMN(header, command),
    COLUMN(header, launcher), COLUMN(header, variables), COLUMN(header, parts),
    COLUMN(header, needs),
};
static const store_column parts[] = {COLUMN(parts, identity), COLUMN(parts, ranks)};
static const store_column needs[] = {
    COLUMN(needs, kind), COLUMN(needs, file), COLUMN(needs, bytes),
};
static const store_column part[] = {
    COLUMN(part, buckets), COLUMN(part, packs), COLUMN(part, statistics),
};
static const store_column ranks[] = {
    COLUMN(ranks, first_entry), COLUMN(ranks, entries), COLUMN(ranks, patterns),
    NAMED("length", store_ranks_row, end),
};
static const store_column types[] = {COLUMN(types, text), COLUMN(types, description)};
static const store_column patterns[] = {
    COLUMN(patterns, kind), COLUMN(patterns, spread), COLUMN(patterns, type),
    COLUMN(patterns, count), COLUMN(patterns, bytes), NAMED("fortran", store_patterns_row, order),
    COLUMN(patterns, extents), COLUMN(patterns, shape),
    NAMED("range_kind", store_patterns_row, range),
};
static const store_column entries[] = {
    COLUMN(entries, rank), NAMED("start", store_entries_row, offset), COLUMN(entries, names),
    COLUMN(entries, list), COLUMN(entries, min), COLUMN(entries, max), COLUMN(entries, nans),
};
static const store_column list[] = {COLUMN(list, list)};

const store_table store_tables[STORE_TABLES] = {
    [STORE_HEADER] = TABLE("header", header),
    [STORE_PARTS] = TABLE("parts", parts),
    [STORE_NEEDS] = TABLE("needs", needs),
    [STORE_PART] = TABLE("part", part),
    [STORE_RANKS] = TABLE("ranks", ranks),
    [STORE_TYPES] = TABLE("types", types),
    [STORE_PATTERNS] = TABLE("patterns", patterns),
    [STORE_ENTRIES] = TABLE("entries", entries),
    [STORE_NAMES] = TABLE("names", list),
    [STORE_SLABS] = TABLE("slabs", list),
};

static_assert(CKPT__COUNT(header) <= STORE_COLUMNS_MAX, "the widest table must fit");

const char store_segments_sql[] = "CREATE TABLE segments(id INTEGER PRIMARY KEY,data);";

/* SQL has no function that reads a number from a blob, so this adds up its hex digits. */
#define NUMBER(blob) \
    "(SELECT sum(instr('123456789ABCDEF',substr(printf('%16s',hex(" blob ")),key+1,1))" \
    "<<60-4*key)AS v FROM json_each('[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]'))"

/* Region i's number in a column of statistics, and that number as an end of its range. */
#define STATISTIC(column) "substr(" column ",i*8+1,8)"
#define END_OF_RANGE(column) \
    "(SELECT CASE range_kind*ranged WHEN 1 THEN v WHEN 2 THEN iif(v<0,printf('%u',v),v)" \
    "WHEN 3 THEN(v>>63|1)*((v&(1<<52)-1)+((v>>52&2047>0)<<52))*pow(2,max(v>>52&2047,1)-1075)" \
    "END FROM" NUMBER(STATISTIC(column)) ")"

/* For people with the sqlite3 shell. The store never reads a view. */
const char store_views_sql[] =
    "CREATE VIEW snapshot AS SELECT seq,run,step,ranks,bytes,stored_bytes,nans,final,"
    "datetime(time,'unixepoch')AS time,stall,duration,reason,label,host,folder,"
    "command_line AS command FROM header;"

    "CREATE VIEW regions AS SELECT rank,name,"
    "rtrim(substr('array bufferfile  log   fixed',kind*6+1,6))AS kind,"
    "rtrim(substr('privateshared block',spread*7+1,7))AS spread,"
    "text AS type,count,shape,start+" NUMBER("substr(list,i*6+4,3)") "AS start,bytes,"
    END_OF_RANGE("min") "AS min," END_OF_RANGE("max") "AS max,"
    NUMBER(STATISTIC("nans")) "AS nans FROM(SELECT entries.*,key AS i,value AS name,"
    "hex(substr(min,key*8+1,8))<>printf('%016d',1)"
    "OR trim(hex(substr(max,key*8+1,8)),0)<>''AS ranged "
    "FROM entries,json_each("
    "'['||replace(replace(json_quote(names),'\\\\','\\u005c'),'\\n','\",\"')||']'))"
    "CROSS JOIN patterns ON patterns.id=rank<<32|" NUMBER("substr(list,i*6+1,3)")
    "CROSS JOIN types ON types.id=type;"

    "CREATE VIEW chunks AS WITH c(id,n,list)AS(SELECT id,0,list FROM slabs UNION ALL "
    "SELECT id,n+1,substr(list,65)FROM c WHERE length(list)>64)"
    "SELECT id>>32 AS rank,((id&4294967295)*32+n)*65536 AS start,"
    "lower(hex(substr(list,1,16)))AS hash,substr(list,33,4)=zeroblob(4)AS zero,"
    "nullif('pack-'||lower(hex(substr(list,17,8)))||'.db','pack-0000000000000000.db')AS file "
    "FROM c;"

    "CREATE VIEW files AS SELECT printf('%s-%016x.db',iif(kind=1,'part','pack'),file)AS name,bytes "
    "FROM needs;";
/* clang-format on */

void store_chunk_encode(const store_chunk *chunk, unsigned char *record)
{
    memcpy(record, &chunk->hash, sizeof chunk->hash);
    store_put(record + 16, 8, chunk->pack);
    store_put(record + 24, 8, chunk->offset);
    store_put(record + 32, 4, chunk->stored_bytes);
    store_put(record + 36, 4, chunk->bytes);
    store_put(record + 40, 4, chunk->form);
    store_put(record + 44, 4, chunk->tally.nans);
    store_put(record + 48, 8, (uint64_t)chunk->tally.min);
    store_put(record + 56, 8, (uint64_t)chunk->tally.max);
}

store_chunk store_chunk_decode(const unsigned char *record)
{
    store_chunk chunk = {
        .pack = store_get(record + 16, 8),
        .offset = store_get(record + 24, 8),
        .stored_bytes = (uint32_t)store_get(record + 32, 4),
        .bytes = (uint32_t)store_get(record + 36, 4),
        .form = (uint32_t)store_get(record + 40, 4),
        .tally.nans = store_get(record + 44, 4),
        .tally.min = (int64_t)store_get(record + 48, 8),
        .tally.max = (int64_t)store_get(record + 56, 8),
    };
    memcpy(&chunk.hash, record, sizeof chunk.hash);
    return chunk;
}

void store_pack_encode(const store_pack *pack, unsigned char *record)
{
    store_put(record, 8, pack->id);
    store_put(record + 8, 8, pack->bytes);
    store_put(record + 16, 8, pack->used);
}

store_pack store_pack_decode(const unsigned char *record)
{
    return (store_pack){store_get(record, 8), store_get(record + 8, 8), store_get(record + 16, 8)};
}
