# Logical WAL is switched off and on again, after the standby has fetched a
# slot and before it has created its own.  That slot must not stay behind the
# switch, where it looks ready and cannot be decoded.

use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf('postgresql.conf', "autovacuum = off");
$primary->start;
plan skip_all => 'needs the module injection_points' unless $primary->check_extension('injection_points');
$primary->safe_psql('postgres', 'CREATE EXTENSION injection_points');
my $conninfo = $primary->connstr . ' dbname=postgres';

$primary->safe_psql('postgres', q{SELECT pg_create_physical_replication_slot('standby')});
$primary->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf',
	"primary_conninfo = '$conninfo application_name=standby'\nprimary_slot_name = standby\nhot_standby_feedback = on");
$standby->start;
$primary->append_conf('postgresql.conf', 'synchronized_standby_slots = standby');
$primary->reload;

my $create = q{SELECT pg_create_logical_replication_slot('sub', 'pgoutput', failover => true)};
my $point = 'replication-slot-create-begin';

$primary->safe_psql('postgres', $create);
$primary->wait_for_replay_catchup($standby);
$standby->safe_psql('postgres', "SELECT injection_points_attach('$point', 'wait')");
my $round = $standby->background_psql('postgres');
$round->query_until(qr/begun/, "\\echo begun\nSELECT pg_sync_replication_slots();\n");
$standby->wait_for_event('client backend', $point);

$primary->safe_psql('postgres', q{SELECT pg_drop_replication_slot('sub')});
$primary->poll_query_until('postgres', q{SELECT current_setting('effective_wal_level') = 'replica'})
  or die 'logical WAL stayed on';
$primary->safe_psql('postgres', $create);
$primary->wait_for_replay_catchup($standby);
$standby->safe_psql('postgres',
	"SELECT injection_points_detach('$point'); SELECT injection_points_wakeup('$point')");
$round->query_safe('SELECT 1');
$round->quit;

my (undef, undef, $error) = $standby->psql('postgres', 'SELECT pg_sync_replication_slots()');
is($error, '', 'the next round succeeds');

$primary->stop('immediate');
$standby->safe_psql(
	'postgres', q{
	SELECT synced AND NOT temporary AND invalidation_reason IS NULL
	FROM pg_replication_slots WHERE slot_name = 'sub'}) eq 't'
  or die 'the slot is not ready';
$standby->promote;
(undef, undef, $error) =
  $standby->psql('postgres', q{SELECT pg_replication_slot_advance('sub', pg_current_wal_flush_lsn())});
is($error, '', 'the slot can be decoded');

done_testing();
