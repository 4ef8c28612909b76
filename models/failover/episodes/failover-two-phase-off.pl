# two_phase is switched off, and the standby is promoted before its slot has
# heard of that.  A transaction that was prepared in between must still arrive.

use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 'logical');
$primary->append_conf('postgresql.conf', "autovacuum = off\nmax_prepared_transactions = 2");
$primary->start;
$primary->safe_psql('postgres', 'CREATE TABLE t (txn int); CREATE PUBLICATION pub FOR TABLE t');
my $conninfo = $primary->connstr . ' dbname=postgres';

my $subscriber = PostgreSQL::Test::Cluster->new('subscriber');
$subscriber->init;
$subscriber->append_conf('postgresql.conf', "max_prepared_transactions = 2\nsynchronous_commit = local");
$subscriber->start;
$subscriber->safe_psql('postgres', 'CREATE TABLE t (txn int)');

sub subscribe
{
	$subscriber->safe_psql(
		'postgres', qq{
		CREATE SUBSCRIPTION sub CONNECTION '$conninfo' PUBLICATION pub
		WITH (failover, disable_on_error, synchronous_commit = on, $_[0])});
}

# Wait until apply has confirmed all of a publisher's WAL, or has failed.
sub catch_up
{
	my $end = $_[0]->safe_psql('postgres', q{SELECT pg_logical_emit_message(false, '', '', true)});
	my $done = "SELECT confirmed_flush_lsn >= '$end' FROM pg_replication_slots WHERE slot_name = 'sub'";
	foreach (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return if $_[0]->safe_psql('postgres', $done) eq 't';
		return if $subscriber->safe_psql('postgres', 'SELECT subenabled FROM pg_subscription') eq 'f';
		select(undef, undef, undef, 0.1);
	}
	die 'apply did not catch up';
}

sub disable
{
	$subscriber->safe_psql('postgres', 'ALTER SUBSCRIPTION sub DISABLE');
	$subscriber->poll_query_until('postgres', 'SELECT count(pid) = 0 FROM pg_stat_subscription')
	  or die 'apply did not stop';
}

$primary->safe_psql('postgres', q{SELECT pg_create_physical_replication_slot('standby')});
$primary->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf',
	"primary_conninfo = '$conninfo application_name=standby'\nprimary_slot_name = standby\nhot_standby_feedback = on");
$standby->start;
$primary->append_conf('postgresql.conf', 'synchronized_standby_slots = standby');
$primary->reload;

sub sync_slots
{
	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
	$standby->safe_psql('postgres', 'SELECT pg_sync_replication_slots()');
}

# The test of readiness in the manual.
sub ready
{
	return "SELECT synced AND NOT temporary AND invalidation_reason IS NULL"
	  . " FROM pg_replication_slots WHERE slot_name = '$_[0]'";
}

sub fail_over
{
	disable();
	$primary->stop('immediate');
	$standby->safe_psql('postgres', ready('sub')) eq 't' or die 'the slot is not ready';
	$standby->promote;
	my $promoted = $standby->connstr . ' dbname=postgres';
	$subscriber->safe_psql('postgres',
		"ALTER SUBSCRIPTION sub CONNECTION '$promoted'; ALTER SUBSCRIPTION sub ENABLE");
}

subscribe('copy_data = false, two_phase');
sync_slots();
disable();
$primary->poll_query_until('postgres', q{SELECT NOT active FROM pg_replication_slots WHERE slot_name = 'sub'})
  or die 'the walsender did not stop';
$subscriber->safe_psql('postgres',
	'ALTER SUBSCRIPTION sub SET (two_phase = false); ALTER SUBSCRIPTION sub ENABLE');
$primary->safe_psql('postgres', q{BEGIN; INSERT INTO t VALUES (1); PREPARE TRANSACTION 'one'});
$primary->safe_psql('postgres', q{INSERT INTO t VALUES (2)});
catch_up($primary);

fail_over();
$standby->safe_psql('postgres', q{COMMIT PREPARED 'one'});
catch_up($standby);

is($subscriber->safe_psql('postgres', 'SELECT txn FROM t ORDER BY txn'),
	"1\n2", 'the subscriber has both transactions');

done_testing();
